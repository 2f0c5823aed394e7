#include "core/precision/half_support.h"

#include "core/base/text.h"
#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include "core/ops/runtime_schemas.h"
#include "core/risk/risk_rules.h"

#include <functional>
#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

using Entry = HalfSupport::Entry;

/// ONNX Runtime's CPU provider would cast a half exponent back, and its optimizer then breaks the norm and fails to
/// load.
bool isSquareOfNorm(const Model& model, const Node& node) {
    return node.is("Pow") && isFloat32(model, node.input(1)) && isFixed(model, node.input(1)) &&
           node.output(0) != none<ValueId> &&
           std::ranges::any_of(model.values[node.output(0)].uses,
                               [&](const Use& use) { return model.nodes[use.node].is("ReduceMean"); });
}

/// ONNX Runtime's optimizer dies when it folds such a float16 Transpose, through a Cast, into the MatMul behind it.
bool crashesOptimizer(const Model& model, const Node& node) {
    if (!node.is("Transpose") || node.output(0) == none<ValueId>)
        return false;
    // It moves the first axis to one of the last two places.
    std::vector<std::int64_t> order = intsAttribute(*node.proto, "perm");
    const bool movesFirstAxis = order.size() > 2 && (order.back() == 0 || order[order.size() - 2] == 0);
    std::erase(order, 0);
    return movesFirstAxis && std::ranges::is_sorted(order) &&
           std::ranges::any_of(model.values[node.output(0)].uses,
                               [&](const Use& use) { return use.slot == 0 && model.nodes[use.node].is("MatMul"); });
}

bool sharesTypeWithInput(const Node& node, const onnx::OpSchema* schema, std::size_t output) {
    const std::string_view variable = SlotRule(schema, Side::Output, output).typeVariable();
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        if (node.inputs[slot] != none<ValueId> && SlotRule(schema, Side::Input, slot).typeVariable() == variable)
            return true;
    return false;
}

/// Their schemas allow float16, but the result would be wrong or would not run.
bool isUnreliableInHalf(const Node& node) {
    // Those of ai.onnx.ml and the like keep float32 numbers in attributes.
    if ((!node.domain.empty() && node.domain != microsoftDomain) || has(node, Trait::UnreliableInHalf))
        return true;
    const onnx::AttributeProto* reduction =
        has(node, Trait::Scatters) ? findAttribute(*node.proto, "reduction") : nullptr;
    return reduction && reduction->s() != "none";
}

/// The float32 values at the node, and at the ends of its bodies.
std::vector<ValueId> valuesThatMatter(const Model& model, const Node& node) {
    std::vector<ValueId> values = valuesAround(node);
    if (takesAnyPrecision(node, 0) && node.input(0) != none<ValueId>)
        values.erase(values.begin());
    for (const GraphId body : node.bodies)
        for (const auto* ends : {&model.graphs[body].inputs, &model.graphs[body].outputs})
            values.insert(values.end(), ends->begin(), ends->end());
    return values;
}

class Examiner {
public:
    Examiner(const Model& model, const HalfFormat& format, const Target& target, int opset)
        : m_model(model), m_format(format), m_target(target), m_opset(opset), m_isRaised(opset != opsetOf(model)) {}

    [[nodiscard]] IdVector<NodeId, Entry> examineAll() const {
        IdVector<NodeId, Entry> entries;
        for (const Node& node : m_model.nodes) {
            const onnx::OpSchema* schema = schemaOf(node);
            Entry entry = examine(node, schema);
            entry.schema = schema;
            entry.losesKernel = m_target.isGpu() && entry.support == Support::Convertible && !node.is("Constant") &&
                                losesKernel(node, entry);
            entries.add(std::move(entry));
        }
        return entries;
    }

    /// Why the model cannot simply be declared to be of this opset. Empty if it can.
    [[nodiscard]] std::string findObstacle() const {
        for (const Node& node : m_model.nodes) {
            if (!keepsMeaningAt(node, m_opset))
                return formatted("opset {} defines {} differently", m_opset, printable(node.op));
            if (m_target.isGpu() && m_target.runs(signatureOf(node, {.schema = node.schema})) &&
                !m_target.runs(signatureOf(node, {.schema = schemaOf(node)})))
                return formatted("at opset {}, {} has no {} kernel in ONNX Runtime {}", m_opset, printable(node.op),
                                 m_target.title, m_target.release.name);
        }
        return {};
    }

private:
    [[nodiscard]] const onnx::OpSchema* schemaOf(const Node& node) const {
        return m_isRaised && node.domain.empty() ? findSchema("", node.op, m_opset) : node.schema;
    }

    /// With the slots that `entry` marks in half precision.
    [[nodiscard]] Signature signatureOf(const Node& node, const Entry& entry) const {
        const auto typesOf = [&](const std::vector<ValueId>& values, const std::vector<bool>& isHalf) {
            std::vector<SlotType> types(values.size());
            for (std::size_t slot = 0; slot < values.size(); ++slot)
                if (values[slot] != none<ValueId>)
                    types[slot].emplace(m_model.values[values[slot]].type.kind,
                                        slot < isHalf.size() && isHalf[slot]
                                            ? m_format.element
                                            : m_model.values[values[slot]].type.element);
            return types;
        };
        return {&node, entry.schema, typesOf(node.inputs, entry.inputs), typesOf(node.outputs, entry.outputs)};
    }

    [[nodiscard]] bool losesKernel(const Node& node, const Entry& entry) const {
        const Signature half = signatureOf(node, entry);
        if (m_target.runs(half))
            return false;
        // The runtime replaces a function by its body, which it can always run in float16, but seldom in bfloat16.
        const Signature full = signatureOf(node, {.schema = entry.schema});
        if (isDefinedByFunction(entry.schema) && !m_target.runs(full))
            return m_format.element == ElementType::BFloat16 && !node.is("CastLike");
        return m_target.runs(full) || (m_target.release.runsOnCpu(full) && !m_target.release.runsOnCpu(half));
    }

    [[nodiscard]] std::vector<bool> slotsAllowingHalf(const Node& node, const onnx::OpSchema* schema, Side side) const {
        const std::vector<ValueId>& values = side == Side::Input ? node.inputs : node.outputs;
        std::vector<bool> allowed(values.size());
        for (std::size_t slot = 0; slot < values.size(); ++slot)
            if (isFloat32(m_model, values[slot]) &&
                (side == Side::Output || !infoOf(node).float32Inputs.contains(slot)))
                allowed[slot] = SlotRule(schema, side, slot)
                                    .allows(schemaTypeName(m_model.values[values[slot]].type, m_format.element));
        return allowed;
    }

    [[nodiscard]] Entry examine(const Node& node, const onnx::OpSchema* schema) const {
        const std::vector<ValueId> values = valuesThatMatter(m_model, node);
        const auto any = [&](auto predicate) {
            return std::ranges::any_of(values, [&](ValueId value) { return predicate(m_model.values[value].type); });
        };
        if (!any([](const ValueType& type) { return type.element == ElementType::Float32; }))
            return {Support::NoFloat32};
        if (!schema)
            return {Support::NoSchema};
        if (any([](const ValueType& type) { return type.element == ElementType::Unknown; }))
            return {Support::UnknownType};
        constexpr int firstWithFreeExponent = 12;
        const bool keepsExponent = m_format.element == ElementType::Float16 && isSquareOfNorm(m_model, node);
        if (isUnreliableInHalf(node) || (keepsExponent && m_opset < firstWithFreeExponent) ||
            (m_format.element == ElementType::Float16 && crashesOptimizer(m_model, node)))
            return {Support::Unreliable};
        const auto bodyTakesHalf = [&](const ValueType& type) {
            return type.element != ElementType::Float32 ||
                   SlotRule(schema, Side::Output, 0).allows(schemaTypeName(type, m_format.element));
        };
        if ((!node.bodies.empty() && (!has(node, Trait::RunsBodies) || any(std::not_fn(bodyTakesHalf)))) ||
            (m_format.element == ElementType::BFloat16 && m_opset < firstBfloat16Opset))
            return {Support::Forbidden};
        if (node.is("Constant") ? !m_model.values[values.back()].constant
                                : node.is("Optional") && node.input(0) == none<ValueId>)
            return {Support::TypeInAttribute};

        Entry entry{Support::Convertible, slotsAllowingHalf(node, schema, Side::Input),
                    slotsAllowingHalf(node, schema, Side::Output)};
        if (keepsExponent)
            entry.inputs[1] = false;
        if (isFloat32(m_model, node.input(0)) && !entry.inputs[0])
            return {Support::Forbidden};
        // The writer knows how to change these nodes' types; for sequences, the item's type follows the container's.
        const bool setsOwnType =
            has(node, Trait::SetsOwnType) || any([](const ValueType& type) { return !type.isTensor(); });
        for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
            if (!isFloat32(m_model, node.outputs[slot]))
                continue;
            const bool isTied = setsOwnType || sharesTypeWithInput(node, schema, slot);
            if (!entry.outputs[slot] && (slot == 0 || isTied))
                return {Support::Forbidden};
            if (!isTied && !has(node, Trait::GivesStatistics))
                return {Support::TypeInAttribute};
            entry.outputs[slot] = isTied;
        }
        const bool changes = !node.bodies.empty() ||
                             std::ranges::count(entry.inputs, true) + std::ranges::count(entry.outputs, true) > 0;
        return changes ? entry : Entry{Support::Forbidden};
    }

    const Model& m_model;
    const HalfFormat& m_format;
    const Target& m_target;
    int m_opset;
    bool m_isRaised;
};

} // namespace

bool takesAnyPrecision(const Node& node, std::size_t slot) {
    return slot == 0 && node.schema && (readsOnlyShape(node) || node.is("Cast"));
}

HalfSupport::HalfSupport(const Model& model, const HalfFormat& format, const Target& target)
    : m_nodes(Examiner(model, format, target, opsetOf(model)).examineAll()), m_opset(opsetOf(model)) {
    if (format.element != ElementType::BFloat16 || m_opset == 0)
        return;
    const auto gainOf = [&](const IdVector<NodeId, Entry>& entries) {
        return std::ranges::count_if(model.nodes.ids(), [&](NodeId node) {
            return entries[node].support == Support::Convertible && !entries[node].losesKernel &&
                   !model.nodes[node].is("Constant");
        });
    };
    // The opsets that brought bfloat16 to most operators: the plain ones, control flow, and convolutions.
    for (const int opset : {firstBfloat16Opset, 16, 22}) {
        if (opset <= m_opset)
            continue;
        const Examiner raised(model, format, target, opset);
        IdVector<NodeId, Entry> entries = raised.examineAll();
        if (gainOf(entries) <= gainOf(m_nodes))
            continue;
        m_obstacle = raised.findObstacle();
        if (m_obstacle.empty()) {
            m_nodes = std::move(entries);
            m_opset = opset;
        }
    }
}

} // namespace halfscope
