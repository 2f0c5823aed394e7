#include "core/rewrite/rescale/scale_laws.h"

#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/ops/op_traits.h"

#include <numeric>
#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

using Slots = std::vector<std::size_t>;

struct NormForm {
    std::string_view domain;
    std::string_view op;
    float usualEpsilon;
    Slots summed;        ///< The inputs whose sum is normalized.
    std::size_t sumSlot; ///< The output that hands that sum on, or zero.
};

const std::vector<NormForm> normForms{
    {"", "LayerNormalization", 1e-5F, {0}, 0},
    {"", "SimplifiedLayerNormalization", 1e-5F, {0}, 0},
    {"", "RMSNormalization", 1e-5F, {0}, 0},
    {"", "InstanceNormalization", 1e-5F, {0}, 0},
    {"", "GroupNormalization", 1e-5F, {0}, 0},
    {microsoftDomain, "GroupNorm", 1e-5F, {0}, 0},
    {microsoftDomain, "SkipGroupNorm", 1e-5F, {0, 3, 4}, 1},
    {microsoftDomain, "SkipLayerNormalization", 1e-12F, {0, 1, 4}, 3},
    {microsoftDomain, "SkipSimplifiedLayerNormalization", 1e-12F, {0, 1, 3}, 3},
};

const NormForm* normFormOf(const Node& node) {
    const auto found = std::ranges::find_if(
        normForms, [&](const NormForm& each) { return each.domain == node.domain && each.op == node.op; });
    return found == normForms.end() ? nullptr : &*found;
}

/// Whether an attribute holds a number in the units of the data, which would have to be scaled too.
bool hasLevelAttribute(const Node& node) {
    return findAttribute(*node.proto, "min") || findAttribute(*node.proto, "max") ||
           floatAttribute(*node.proto, "value", 0) != 0 || floatAttribute(*node.proto, "extrapolation_value", 0) != 0;
}

/// The inputs that, scaled together, scale the outputs alike.
Slots proportionalInputs(const Node& node) {
    if (hasLevelAttribute(node))
        return {};
    if (node.is("Where"))
        return {1, 2};
    if (node.is("Pad") || (has(node, Trait::Scatters) && textAttribute(*node.proto, "reduction", "") != "mul"))
        return node.is("TensorScatter") ? Slots{0, 1} : Slots{0, 2};
    if (hasAny(node, {Trait::Adds, Trait::Selects}) || isAnyOf(node, {"Concat", "Clip"}) ||
        (node.domain == microsoftDomain && node.op == "BiasAdd")) {
        Slots all(node.inputs.size());
        std::iota(all.begin(), all.end(), 0);
        return all;
    }
    const bool scalesAlike =
        isAnyOf(node, {"Abs", "AveragePool", "Cast", "CumSum", "GlobalAveragePool", "GlobalMaxPool", "LeakyRelu",
                       "MaxPool", "Neg", "PRelu", "ReduceL1", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceSum",
                       "Relu", "Resize", "Upsample"});
    return scalesAlike || movesData(node) ? Slots{0} : Slots{};
}

class LawFinder {
public:
    explicit LawFinder(const Model& model) : m_model(model) {}

    ScaleLaws run() {
        const Graph& main = m_model.graphs[mainGraph];
        for (const ValueId id : m_model.values.ids())
            if (const Value& value = m_model.values[id];
                value.producer == none<NodeId> && !value.constant && (value.graph == mainGraph || !value.isGraphInput))
                m_laws.unscaled.push_back({id});
        keepTrue(main.outputs);
        for (const NodeId id : m_model.nodes.ids())
            addNode(id);
        return std::move(m_laws);
    }

private:
    void keepTrue(const std::vector<ValueId>& values) {
        for (const ValueId id : present(values))
            m_laws.unscaled.push_back({id});
    }

    /// Taking an input or an output says that a law covers it.
    Operand takeInput(std::size_t slot) {
        if (slot >= m_inputs.size())
            return {};
        return {std::exchange(m_inputs[slot], none<ValueId>), {m_id, static_cast<std::uint32_t>(slot)}};
    }

    Operand takeOutput(std::size_t slot) {
        return {slot < m_outputs.size() ? std::exchange(m_outputs[slot], none<ValueId>) : none<ValueId>};
    }

    void makeEqual(const Operand& base, const Operand& other) {
        if (base.value != none<ValueId> && other.value != none<ValueId>)
            m_laws.multiples.push_back({.result = other, .base = base});
    }

    void addNode(NodeId id) {
        const Node& node = m_model.nodes[id];
        if (readsOnlyShape(node) || node.is("Constant"))
            return;
        m_id = id;
        m_inputs = node.inputs;
        m_outputs = node.outputs;
        if (!node.bodies.empty())
            addOwner(node);
        else if (node.output(0) != none<ValueId> && node.hasInput(0))
            addOperator(node);
        for (std::size_t slot = 0; slot < m_inputs.size(); ++slot)
            if (m_inputs[slot] != none<ValueId>)
                m_laws.unscaled.push_back(takeInput(slot));
        keepTrue(m_outputs);
    }

    [[nodiscard]] int wholePowerOf(const Node& node) const {
        if (node.is("Reciprocal"))
            return -1;
        const Value* power = node.is("Pow") && node.hasInput(1) ? &m_model.values[node.input(1)] : nullptr;
        if (!power || !power->constant || power->canBeFed || elementCountOf(*power->constant) != 1)
            return 0;
        // Runtimes multiply a square out. A general power would round otherwise at another scale.
        return m_model.file->store().numbers(*power->constant) == std::vector{2.0} ? 2 : 0;
    }

    void addOperator(const Node& node) {
        const bool multiplies = isAnyOf(node, {"Mul", "Div", "MatMul", "Gemm", "Conv", "ConvTranspose"}) ||
                                (node.domain == microsoftDomain && node.op == "NhwcConv");
        if (const NormForm* form = normFormOf(node)) {
            addNorm(node, *form);
        } else if (multiplies && node.hasInput(1)) {
            const Operand result = takeOutput(0);
            m_laws.products.push_back({result, takeInput(0), takeInput(1), node.is("Div") ? -1 : 1});
            makeEqual(result, takeInput(2));
        } else if (node.is("Sqrt")) {
            m_laws.multiples.push_back({.result = takeInput(0), .base = takeOutput(0), .times = 2});
        } else if (const int power = wholePowerOf(node); power != 0) {
            m_laws.multiples.push_back({.result = takeOutput(0), .base = takeInput(0), .times = power});
        } else if (const Slots slots = proportionalInputs(node); !slots.empty()) {
            const Operand result = takeOutput(0);
            for (const std::size_t slot : slots)
                makeEqual(result, takeInput(slot));
            for (std::size_t slot = 1; slot < m_outputs.size(); ++slot)
                makeEqual(result, takeOutput(slot));
        }
    }

    void addNorm(const Node& node, const NormForm& form) {
        for (std::size_t slot = 1; slot < node.outputs.size(); ++slot)
            if (slot != form.sumSlot && node.outputs[slot] != none<ValueId>)
                return; // Its statistics are read.
        if (m_model.values[node.input(0)].constant)
            return;
        const Operand input = takeInput(0);
        for (const std::size_t slot : form.summed)
            makeEqual(input, takeInput(slot));
        if (form.sumSlot > 0)
            makeEqual(input, takeOutput(form.sumSlot));
        m_laws.norms.push_back({m_id, floatAttribute(*node.proto, "epsilon", form.usualEpsilon)});
    }

    void addOwner(const Node& node) {
        const Graph& first = m_model.graphs[node.bodies.front()];
        const auto givesAll = [&](GraphId body) { return m_model.graphs[body].outputs.size() == node.outputs.size(); };
        if (node.is("If") && std::ranges::all_of(node.bodies, givesAll)) {
            for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
                const Operand result = takeOutput(slot);
                for (const GraphId body : node.bodies)
                    makeEqual(result, {m_model.graphs[body].outputs[slot]});
            }
        } else if (node.is("Loop") && first.inputs.size() == node.inputs.size() &&
                   first.outputs.size() == node.outputs.size() + 1 && first.outputs.size() + 1 >= first.inputs.size()) {
            for (std::size_t slot = 2; slot < first.inputs.size(); ++slot) {
                makeEqual({first.inputs[slot]}, takeInput(slot));
                makeEqual({first.inputs[slot]}, {first.outputs[slot - 1]});
            }
            for (std::size_t slot = 0; slot < node.outputs.size(); ++slot)
                makeEqual(takeOutput(slot), {first.outputs[slot + 1]});
        } else {
            for (const GraphId body : node.bodies) {
                keepTrue(m_model.graphs[body].inputs);
                keepTrue(m_model.graphs[body].outputs);
            }
        }
    }

    const Model& m_model;
    ScaleLaws m_laws;
    /// The node at hand, and those of its inputs and outputs that no law covers yet.
    NodeId m_id = none<NodeId>;
    std::vector<ValueId> m_inputs;
    std::vector<ValueId> m_outputs;
};

} // namespace

std::vector<ValueId> summedInputsOf(const Node& node) {
    std::vector<ValueId> terms;
    if (node.is("Add") || (node.domain == microsoftDomain && node.op == "BiasAdd"))
        terms = node.inputs;
    else if (const NormForm* form = normFormOf(node))
        for (const std::size_t slot : form->summed)
            terms.push_back(node.input(slot));
    std::erase(terms, none<ValueId>);
    return terms;
}

ScaleLaws findScaleLaws(const Model& model) {
    return LawFinder(model).run();
}

} // namespace halfscope
