#include "core/rewrite/rescale/rescale.h"

#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/model/scale_record.h"
#include "core/rewrite/model_copy.h"
#include "core/rewrite/rescale/choose_scales.h"

#include <cstring>

namespace halfscope {
namespace {

Recipe scaledWeight(const onnx::TensorProto& weight, int exponent) {
    return {sizeof(float),
            [source = std::make_shared<onnx::TensorProto>(weight), factor = std::ldexp(1.0F, -exponent)](
                const TensorStore& store, std::uint64_t first, std::uint64_t count) -> Result<std::string> {
                HS_ASSIGN(std::string bytes, store.bytes(*source, count * sizeof(float), first * sizeof(float)));
                for (std::size_t at = 0; at < bytes.size(); at += sizeof(float)) {
                    float number = 0;
                    std::memcpy(&number, &bytes[at], sizeof number);
                    number *= factor;
                    std::memcpy(&bytes[at], &number, sizeof number);
                }
                return bytes;
            }};
}

class ScaleWriter {
public:
    ScaleWriter(const Model& model, const Scales& scales) : m_model(model), m_scales(scales), m_copy(model) {
        for (const Value& value : model.values)
            m_names.reserve(value.name);
    }

    Result<ModelPtr> build(const ScaleLaws& laws, const JobContext& job) {
        std::map<ValueId, std::map<int, std::vector<Use>>> usesByExponent;
        for (const Scales::OfConstant& each : m_scales.ofConstants)
            usesByExponent[each.operand.value][each.exponent].push_back(each.operand.use);
        for (const auto& [constant, uses] : usesByExponent)
            writeConstant(constant, uses);
        for (const ScaleLaws::Norm& norm : laws.norms)
            if (const int exponent = m_scales.ofActivation[m_model.nodes[norm.node].input(0)]; exponent != 0)
                setEpsilon(m_copy.node(norm.node), std::ldexp(norm.epsilon, -2 * exponent));
        // Sorted, the nodes keep their numbers.
        for (const GraphId graph : m_model.graphs.ids()) {
            std::vector<onnx::NodeProto*> nodes;
            for (const NodeId node : m_model.graphs[graph].nodes)
                nodes.push_back(&m_copy.node(node));
            m_copy.setNodes(graph, nodes);
        }
        ScaleRecord record = recordedScales(m_model);
        for (const ValueId id : m_model.values.ids())
            if (m_scales.ofActivation[id] != 0)
                record[m_model.values[id].id] += m_scales.ofActivation[id];
        recordScales(m_copy.proto(), record);

        const std::shared_ptr<ModelFile> file = m_model.file->derive(m_recipes);
        file->proto() = m_copy.proto();
        return buildModel(file, job);
    }

    [[nodiscard]] Lineage lineageOf(const Model& result) const {
        IdVector<NodeId, Lineage::Origin> origins;
        IdVector<ValueId, std::vector<ValueId>> sources(result.values.size());
        IdVector<ValueId, int> exponents(result.values.size());
        const auto pair = [&](const std::vector<ValueId>& now, const std::vector<ValueId>& before) {
            for (std::size_t slot = 0; slot < now.size(); ++slot) {
                if (now[slot] != none<ValueId>) {
                    sources[now[slot]] = {before[slot]};
                    exponents[now[slot]] = m_scales.ofActivation[before[slot]];
                }
            }
        };
        for (const NodeId id : result.nodes.ids()) {
            origins.add({.members = {id}, .anchor = id});
            pair(result.nodes[id].inputs, m_model.nodes[id].inputs);
            pair(result.nodes[id].outputs, m_model.nodes[id].outputs);
        }
        for (const Scales::OfConstant& each : m_scales.ofConstants)
            exponents[result.nodes[each.operand.use.node].input(each.operand.use.slot)] = each.exponent;
        return {std::move(origins), std::move(sources), std::move(exponents)};
    }

private:
    static void setEpsilon(onnx::NodeProto& node, float epsilon) {
        auto& attributes = *node.mutable_attribute();
        if (const auto old = std::ranges::find(attributes, "epsilon", &onnx::AttributeProto::name);
            old != attributes.end())
            attributes.erase(old);
        setFloatAttribute(node, "epsilon", epsilon);
    }

    onnx::TensorProto& tensorBehind(const Value& constant) {
        if (constant.producer != none<NodeId>) {
            m_copy.node(constant.producer).clear_attribute();
            return addTensorAttribute(m_copy.node(constant.producer), "value");
        }
        return *std::ranges::find(*m_copy.graph(constant.graph).mutable_initializer(), constant.name,
                                  &onnx::TensorProto::name);
    }

    void fill(onnx::TensorProto& tensor, const std::string& name, const onnx::TensorProto& source, int exponent) {
        tensor.Clear();
        tensor.set_name(name);
        tensor.set_data_type(source.data_type());
        *tensor.mutable_dims() = source.dims();
        auto& entry = *tensor.add_external_data();
        entry.set_key(std::string(Recipe::key));
        entry.set_value(std::to_string(m_model.file->store().recipeCount() + m_recipes.size()));
        m_recipes.push_back(scaledWeight(source, exponent));
    }

    /// Each exponent gets a copy. If nothing needs the true values, the first takes their place.
    void writeConstant(ValueId id, const std::map<int, std::vector<Use>>& usesByExponent) {
        const Value& constant = m_model.values[id];
        std::size_t scaledUses = 0;
        for (const std::vector<Use>& uses : std::views::values(usesByExponent))
            scaledUses += uses.size();
        bool isPlaceFree = scaledUses == constant.uses.size() && !constant.isGraphOutput;
        for (const auto& [exponent, uses] : usesByExponent) {
            if (std::exchange(isPlaceFree, false)) {
                fill(tensorBehind(constant), std::string(constant.name), *constant.constant, exponent);
                continue;
            }
            const std::string name = m_names.claim(formatted("{}_scaled", constant.name));
            fill(*m_copy.graph(constant.graph).add_initializer(), name, *constant.constant, exponent);
            for (const Use& use : uses)
                m_copy.node(use.node).set_input(static_cast<int>(use.slot), name);
        }
    }

    const Model& m_model;
    const Scales& m_scales;
    ModelCopy m_copy;
    UniqueNames m_names;
    std::vector<Recipe> m_recipes;
};

} // namespace

Result<StagePtr> rescale(const Stage& stage, const Target& /*target*/, const JobContext& job) {
    constexpr std::int64_t firstWithFreeInitializers = 4;
    const Model& model = *stage.model;
    if (!stage.ranges->run || model.file->proto().ir_version() < firstWithFreeInitializers)
        return nullptr;
    job.report("Rescaling");
    HS_TRY(requireSound(model));
    const ScaleLaws laws = findScaleLaws(model);
    const Scales scales = chooseScales(model, *stage.ranges, laws);
    if (scales.streams.empty())
        return nullptr;

    ScaleWriter writer(model, scales);
    HS_ASSIGN(const ModelPtr result, writer.build(laws, job));
    if (!result->defect.empty() || !std::ranges::equal(result->nodes, model.nodes, {}, &Node::op, &Node::op))
        return fail("rescaling broke the graph, which is a fault of Halfscope: {}", result->defect);
    Stage next = *nextStage(stage, result, writer.lineageOf(*result));
    for (const auto& [largest, count] : scales.streams)
        next.rescalings.push_back({.largest = model.values[largest].id,
                                   .peak = stage.ranges->find(largest) ? stage.ranges->find(largest)->peak() : 0,
                                   .exponent = scales.ofActivation[largest],
                                   .tensors = count});
    std::ranges::stable_sort(next.rescalings, std::greater(), &Rescaling::peak);
    return std::make_shared<const Stage>(std::move(next));
}

} // namespace halfscope
