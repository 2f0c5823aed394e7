#include "core/compare/difference.h"

#include "core/base/text.h"
#include "core/compare/attribute_changes.h"
#include "core/compare/model_changes.h"
#include "core/convert/conversion.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

std::string qualifiedOp(const Node& node) {
    return printable(node.domain.empty() ? std::string(node.op) : formatted("{}.{}", node.domain, node.op));
}

/// Checks a pairing. If it finds nothing, the graphs are the same but for names, however the pairing was guessed.
class Differ {
public:
    Differ(const ComparedModel& first, const ComparedModel& second, Pairing pairing, bool isPlanned,
           const JobContext& job)
        : m_first(first), m_second(second), m_before(*first.model), m_after(*second.model),
          m_weights(first, second, isPlanned, job), m_job(job),
          m_found{.first = first.model, .second = second.model, .pairing = std::move(pairing)} {}

    Result<Difference> run(const EndTypes& endTypes) {
        for (const NodeId node : m_before.nodes.ids()) {
            HS_TRY(m_job.checkpoint());
            m_found.nodes.push_back(compareNode(node));
        }
        for (const NodeId node : m_after.nodes.ids())
            if (!m_found.pairing.ofSecond.has(node))
                m_found.nodes.push_back({.second = node, .details = {{Change::Added}}});
        compareWeights();
        m_found.ofModel = compareDeclarations(m_before, m_after, endTypes);
        compareEndWiring();
        HS_TRY(m_job.checkpoint());

        m_found.notCompared = m_weights.notCompared();
        if (m_before.file->proto().training_info_size() + m_after.file->proto().training_info_size() > 0)
            m_found.notCompared.emplace_back("the graphs for training");
        return std::move(m_found);
    }

private:
    NodeDifference compareNode(NodeId id) {
        NodeDifference found{.first = id, .second = m_found.pairing.ofFirst.nodes[id]};
        if (found.second == none<NodeId>) {
            found.details.push_back({Change::Removed});
            return found;
        }
        const Node& node = m_before.nodes[id];
        const Node& other = m_after.nodes[found.second];
        m_found.renamedNodes += node.name == other.name ? 0 : 1;
        if (qualifiedOp(node) != qualifiedOp(other))
            found.details.push_back({Change::Changed, "operator", fromTo(qualifiedOp(node), qualifiedOp(other))});
        compareOutputs(node, other, found);
        if (isConstant(m_before, node.output(0)) && isConstant(m_after, other.output(0)))
            addTensorDetails(m_weights.compare(node.output(0), other.output(0)), "its", found);
        else if (node.op == other.op)
            compareAttributes(m_before, m_after, m_weights, found);
        explainEpsilon(node, other, found);
        for (std::size_t slot = 0; slot < std::max(node.inputs.size(), other.inputs.size()); ++slot)
            compareRead(node.input(slot), other.input(slot), formatted("input {}", slot), found);
        for (const GraphId body : node.bodies)
            compareBody(body, found);
        return found;
    }

    static bool isConstant(const Model& model, ValueId value) {
        return value != none<ValueId> && model.values[value].constant != nullptr;
    }

    void compareType(ValueId first, ValueId second, NodeDifference& found) const {
        const ElementType before = m_first.types[first];
        const ElementType after = m_second.types[second];
        if (before != after && before != ElementType::Unknown && after != ElementType::Unknown &&
            !found.has(Change::Retyped))
            found.details.push_back({Change::Retyped, "type", fromTo(nameOf(before), nameOf(after))});
    }

    void compareOutputs(const Node& node, const Node& other, NodeDifference& found) const {
        // For some operators, such as Split, the count of outputs decides what each holds.
        if (node.outputs.size() != other.outputs.size())
            found.details.push_back(
                {Change::Changed, "outputs",
                 fromTo(std::to_string(node.outputs.size()), std::to_string(other.outputs.size()))});
        for (std::size_t slot = 0; slot < std::min(node.outputs.size(), other.outputs.size()); ++slot) {
            const ValueId before = node.outputs[slot];
            const ValueId after = other.outputs[slot];
            if ((before == none<ValueId>) != (after == none<ValueId>))
                found.details.push_back({Change::Changed, formatted("output {}", slot),
                                         after == none<ValueId> ? "is now left out" : "is now made"});
            if (before == none<ValueId> || after == none<ValueId>)
                continue;
            compareType(before, after, found);
            const int exponent = m_first.exponents[before] - m_second.exponents[after];
            if (exponent != 0 && !isConstant(m_before, before) && !found.has(Change::Rescaled))
                found.details.push_back({Change::Rescaled, "output", describeFactor(exponent)});
        }
    }

    /// A norm that reads a scaled tensor needs its epsilon scaled by the square.
    void explainEpsilon(const Node& node, const Node& other, NodeDifference& found) const {
        const auto detail = std::ranges::find(found.details, "attribute epsilon", &Detail::what);
        if (detail == found.details.end() || !node.hasInput(0) || !other.hasInput(0))
            return;
        const int exponent = m_first.exponents[pastLoneCasts(m_before, m_found.pairing.ofFirst, node.input(0))] -
                             m_second.exponents[pastLoneCasts(m_after, m_found.pairing.ofSecond, other.input(0))];
        constexpr float usualEpsilon = 1e-5F;
        if (std::ldexp(floatAttribute(*node.proto, "epsilon", usualEpsilon), 2 * exponent) ==
            floatAttribute(*other.proto, "epsilon", usualEpsilon))
            detail->change = Change::Rescaled;
    }

    /// A Cast that only one model has is listed itself, so its readers are not also called rewired.
    void compareRead(ValueId first, ValueId second, const std::string& place, NodeDifference& found) {
        const auto rewire = [&] {
            found.details.push_back(
                {Change::Changed, place + " rewired",
                 fromTo(first == none<ValueId> ? "none" : printable(m_before.values[first].name),
                        second == none<ValueId> ? "none" : printable(m_after.values[second].name))});
        };
        if (first == none<ValueId> || second == none<ValueId>) {
            if (first != second)
                rewire();
            return;
        }
        const ValueId source = pastLoneCasts(m_before, m_found.pairing.ofFirst, first);
        const ValueId otherSource = pastLoneCasts(m_after, m_found.pairing.ofSecond, second);
        const Value& before = m_before.values[source];
        const Value& after = m_after.values[otherSource];
        const bool arePartners = m_found.pairing.ofFirst.values[source] == otherSource;
        if (before.constant && after.constant && !before.canBeFed && !after.canBeFed) {
            // What counts of a constant is what it holds. Its type shows in the reader's own.
            WeightDifference weight = m_weights.compare(source, otherSource);
            if (arePartners || m_first.types[first] == m_second.types[second])
                std::erase_if(weight.details, [](const Detail& each) { return each.change == Change::Retyped; });
            addTensorDetails(weight, place, found);
        } else if (!arePartners) {
            rewire();
        }
    }

    void compareBody(GraphId id, NodeDifference& found) {
        const Graph& body = m_before.graphs[id];
        const std::string name = printable(body.attribute);
        if (m_found.pairing.ofFirst.graphs[id] == none<GraphId>) {
            found.details.push_back({Change::Changed, name, "is gone"});
            return;
        }
        const Graph& other = m_after.graphs[m_found.pairing.ofFirst.graphs[id]];
        const auto describeEnds = [](const Graph& graph) {
            return formatted("{} and {}", countOf(graph.inputs.size(), "input"),
                             countOf(graph.outputs.size(), "output"));
        };
        if (describeEnds(body) != describeEnds(other)) {
            found.details.push_back({Change::Changed, name, fromTo(describeEnds(body), describeEnds(other))});
            return;
        }
        for (std::size_t slot = 0; slot < body.inputs.size(); ++slot)
            compareType(body.inputs[slot], other.inputs[slot], found);
        for (std::size_t slot = 0; slot < body.outputs.size(); ++slot)
            compareRead(body.outputs[slot], other.outputs[slot], formatted("{} output {}", name, slot), found);
    }

    void compareEndWiring() {
        for (const auto& [first, second] : pairOutputs(m_before, m_after)) {
            NodeDifference found;
            compareRead(first, second, "", found);
            for (const Detail& detail : found.details)
                m_found.ofModel.push_back({detail.change, "output " + m_before.values[first].id,
                                           formatted("{} {}", trimmed(detail.what), detail.text)});
        }
    }

    using Weights = std::map<ValueId, const onnx::SparseTensorProto*>;

    /// The initializers. A sparse one comes with its data.
    static Weights weightsOf(const Model& model) {
        Weights weights;
        for (const Graph& graph : model.graphs) {
            for (const ValueId weight : graph.initializers)
                weights[weight] = nullptr;
            for (int index = 0; index < graph.proto->sparse_initializer_size(); ++index)
                weights[graph.sparseInitializers[index]] = &graph.proto->sparse_initializer(index);
        }
        return weights;
    }

    WeightDifference compareSparse(const Weights::value_type& first, const Weights::value_type& second) {
        NodeDifference parts;
        if (!first.second || !second.second || !std::ranges::equal(first.second->dims(), second.second->dims())) {
            parts.details.push_back({Change::Changed, "sparse form", "differs"});
        } else {
            addTensorDetails(m_weights.compare(first.second->values(), second.second->values()), "sparse", parts);
            addTensorDetails(m_weights.compare(first.second->indices(), second.second->indices()), "index", parts);
        }
        return {.first = first.first, .second = second.first, .details = parts.details, .isComplete = parts.isComplete};
    }

    void compareWeights() {
        Weights added = weightsOf(m_after);
        for (const auto& weight : weightsOf(m_before)) {
            const auto other = added.find(m_found.pairing.ofFirst.values[weight.first]);
            if (other == added.end()) {
                m_found.weights.push_back({.first = weight.first, .details = {{Change::Removed}}});
                continue;
            }
            m_found.weights.push_back(weight.second || other->second ? compareSparse(weight, *other)
                                                                     : m_weights.compare(weight.first, other->first));
            added.erase(other);
        }
        for (const ValueId weight : std::views::keys(added))
            m_found.weights.push_back({.second = weight, .details = {{Change::Added}}});
    }

    const ComparedModel& m_first;
    const ComparedModel& m_second;
    const Model& m_before;
    const Model& m_after;
    WeightComparer m_weights;
    const JobContext& m_job;
    Difference m_found;
};

DifferencePtr shared(Difference difference) {
    return std::make_shared<const Difference>(std::move(difference));
}

} // namespace

std::string_view keyOf(Change change) {
    constexpr std::array keys{"removed", "added", "changed", "rescaled", "retyped"};
    return keys[static_cast<std::size_t>(change)];
}

std::size_t Difference::count(Change change) const {
    return (change == Change::Added ? plannedCasts : 0) +
           std::ranges::count_if(nodes, [&](const NodeDifference& node) { return node.has(change); });
}

std::optional<bool> Difference::differs() const {
    const auto hasDetails = [](const auto& each) { return !each.details.empty(); };
    if (plannedCasts > 0 || !ofModel.empty() || std::ranges::any_of(nodes, hasDetails) ||
        std::ranges::any_of(weights, hasDetails))
        return true;
    return notCompared.empty() ? std::optional(false) : std::nullopt;
}

Result<DifferencePtr> compareModels(const ModelPtr& first, const ModelPtr& second, const JobContext& job) {
    HS_ASSIGN(Pairing pairing, pairModels(*first, *second, job));
    return Differ(ComparedModel(first), ComparedModel(second), std::move(pairing), false, job).run({}).map(shared);
}

Result<DifferencePtr> comparePlanned(const Conversion& conversion, const JobContext& job) {
    const Plan& plan = *conversion.plan;
    const Lineage& lineage = conversion.result->fromSource;
    const ComparedModel source(conversion.source->model);
    ComparedModel result(conversion.result->model);

    std::vector<NodePair> kept;
    for (const NodeId node : result.model->nodes.ids())
        if (const Lineage::Origin origin = lineage.originOf(node); !origin.isNew && !plan.nodes[node].isRemoved())
            kept.emplace_back(origin.anchor, node);
    for (const ValueId value : result.model->values.ids()) {
        if (plan.values[value].made != Precision::Other)
            result.types[value] = plan.elementOf(plan.values[value].made);
        if (result.model->values[value].constant) // The record of scales leaves the weights out.
            result.exponents[value] = lineage.exponentOf(value);
    }
    EndTypes ends;
    const Graph& graph = result.model->graphs[mainGraph];
    for (const ValueId input : graph.inputs)
        ends.inputs[input] = result.types[input];
    for (const ValueId output : graph.outputs)
        if (const Precision precision = plan.atBoundary(mainGraph, output); precision != Precision::Other)
            ends.outputs[output] = plan.elementOf(precision);

    HS_ASSIGN(Difference difference,
              Differ(source, result, pairingOf(*source.model, *result.model, kept), true, job).run(ends));
    std::erase_if(difference.nodes, [&](const NodeDifference& node) {
        return node.first == none<NodeId> && plan.nodes[node.second].isRemoved();
    });
    difference.plannedCasts = plan.totals.addedCasts;
    return shared(std::move(difference));
}

} // namespace halfscope
