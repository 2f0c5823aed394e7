#include "core/placement/placement.h"

#include "core/base/text.h"
#include "core/model/op_traits.h"
#include "core/model/protos.h"
#include "core/placement/kernel_lookup.h"

#include <array>

namespace halfscope {
namespace {

/// The runtime takes a longer initializer for a weight, which belongs on the device.
constexpr std::uint64_t longestHostInitializer = 100;

bool hasSlot(std::uint64_t mask, std::size_t slot) {
    return slot < 64 && (mask >> slot & 1) != 0;
}

/// The CPU has few kernels for these, so the runtime never moves their consumers there.
bool isNarrowFloat(ElementType element) {
    return bitsOf(element) <= 16 && schemaNameOf(element).find("float") != std::string_view::npos;
}

/// Even with optimization off, the runtime drops Casts that do nothing, though only where two of them meet.
bool isDroppedByRuntime(const Model& model, const Node& node) {
    if (!isIdleCast(model, node) || model.values[node.output(0)].isGraphOutput)
        return false;
    const NodeId producer = model.values[node.input(0)].producer;
    const std::vector<Use>& uses = model.values[node.output(0)].uses;
    return (producer != none<NodeId> && isIdleCast(model, model.nodes[producer])) ||
           (!uses.empty() &&
            std::ranges::all_of(uses, [&](const Use& use) { return isIdleCast(model, model.nodes[use.node]); }));
}

class Placer {
public:
    Placer(const Model& model, const Plan* plan)
        : m_model(model), m_plan(plan), m_result{IdVector<NodeId, Site>(model.nodes.size())} {
        m_addedCast.op = "Cast";
        m_addedCast.schema = plan ? findSchema(model, "Cast") : nullptr;
    }

    Placement run() {
        // The runtime judges each graph by itself, so one table serves them all in turn.
        m_tensors = IdVector<ValueId, std::array<Tensor, 2>>(m_model.values.size());
        for (const GraphId graph : m_model.graphs.ids()) {
            for (const NodeId node : m_model.graphs[graph].nodes)
                placeNode(node);
            for (const ValueId output : m_model.graphs[graph].outputs)
                provide(argumentFor(output, m_plan ? m_plan->atBoundary(graph, output) : Precision::Other), graph);
            collectCopies();
        }
        return std::move(m_result);
    }

private:
    struct Tensor {
        bool isTouched = false;
        bool isMadeHere = false;
        bool isMadeOnHost = false;
        bool followsShapes = false; ///< On the host, and so are all its sources back to a shape.
        bool isReadOnHost = false;
        bool isReadOnDevice = false;
    };

    Tensor& tensorOf(const Argument& argument) {
        Tensor& tensor = m_tensors[argument.value][argument.isOtherForm ? 1 : 0];
        if (!std::exchange(tensor.isTouched, true))
            m_touched.push_back(argument);
        return tensor;
    }

    /// `Other` asks for the value as it is made.
    [[nodiscard]] Argument argumentFor(ValueId value, Precision wanted) const {
        if (value == none<ValueId>)
            return {};
        if (const auto standIn = m_standIns.find(value); standIn != m_standIns.end())
            value = standIn->second;
        const Precision made = m_plan ? m_plan->values[value].made : Precision::Other;
        if (made == Precision::Other)
            return {value, false, m_model.values[value].type.element};
        const Precision precision = wanted == Precision::Other ? made : wanted;
        return {value, precision != made, precision == Precision::Half ? ElementType::Float16 : ElementType::Float32};
    }

    [[nodiscard]] bool isInitializer(const Argument& argument) const {
        return m_model.values[argument.value].constant &&
               (!argument.isOtherForm || m_plan->values[argument.value].otherIsCopy);
    }

    /// Places the Cast that makes a value's other form, when that is first read.
    void provide(const Argument& argument, GraphId graph) {
        if (argument.isOtherForm && !isInitializer(argument) && m_plan->values[argument.value].otherIn == graph &&
            !tensorOf(argument).isMadeHere)
            placeStep(m_addedCast, graph, {argumentFor(argument.value, Precision::Other)}, {argument});
    }

    void placeNode(NodeId id) {
        const Node& node = m_model.nodes[id];
        if (node.is("Constant") || (m_plan && m_plan->nodes[id].isRemoved())) {
            m_result.sites[id] = node.is("Constant") ? Site::Constant : Site::Removed;
            return;
        }
        if (!m_plan && isDroppedByRuntime(m_model, node)) {
            m_result.sites[id] = Site::Removed;
            m_standIns[node.output(0)] = argumentFor(node.input(0), Precision::Other).value;
            return;
        }
        std::vector<Argument> inputs;
        std::vector<Argument> outputs;
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const ValueId input = node.inputs[slot];
            const bool isPlanned = m_plan && input != none<ValueId>;
            inputs.push_back(isPlanned ? argumentFor(m_plan->values[input].origin, m_plan->wanted(id, slot))
                                       : argumentFor(input, Precision::Other));
            provide(inputs.back(), node.graph);
        }
        outputs.reserve(node.outputs.size());
        for (const ValueId output : node.outputs)
            outputs.push_back(argumentFor(output, Precision::Other));
        m_result.sites[id] = placeStep(node, node.graph, inputs, outputs);
    }

    /// Whether an input is as good on the CPU as on the device.
    bool allowsPushBack(const Argument& input, GraphId graph, bool isHostSlot) {
        if (input.value == none<ValueId> || isNarrowFloat(input.element))
            return false;
        const Value& value = m_model.values[input.value];
        if (isInitializer(input) && elementCountOf(*value.constant) <= longestHostInitializer)
            return true;
        return (value.isGraphInput && value.graph == graph && !input.isOtherForm) ||
               (tensorOf(input).followsShapes && !isHostSlot);
    }

    /// The runtime tests no sizes, so a whole activation can follow one scalar onto the CPU.
    [[nodiscard]] bool isShapeSized(const Argument& output) const {
        if (output.value == none<ValueId>)
            return true;
        const ValueType& type = m_model.values[output.value].type;
        return type.elementCount() ? *type.elementCount() <= longestHostInitializer : !isFloat(type.element);
    }

    Site placeStep(const Node& node, GraphId graph, const std::vector<Argument>& inputs,
                   const std::vector<Argument>& outputs) {
        const Kernel* kernel = findCudaKernel(m_model, node, inputs, outputs);
        const bool followsShapes = std::ranges::any_of(inputs, [&](const Argument& input) {
            return input.value != none<ValueId> && tensorOf(input).followsShapes;
        });
        const auto allows = [&](std::size_t slot) {
            return allowsPushBack(inputs[slot], graph, hasSlot(kernel->hostInputs, slot));
        };
        Site site = Site::Cuda;
        if (!kernel)
            site = isExpandedByRuntime(node) ? Site::Expanded : Site::NoKernel;
        else if (!cudaRefusal(node).empty())
            site = Site::Refused;
        else if (followsShapes && std::ranges::all_of(std::views::iota(std::size_t{0}, inputs.size()), allows))
            site = std::ranges::all_of(outputs, [&](const Argument& output) { return isShapeSized(output); })
                       ? Site::ShapeWork
                       : Site::Dragged;

        for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
            if (inputs[slot].value == none<ValueId>)
                continue;
            Tensor& tensor = tensorOf(inputs[slot]);
            (isOnCpu(site) || (kernel && hasSlot(kernel->hostInputs, slot)) ? tensor.isReadOnHost
                                                                            : tensor.isReadOnDevice) = true;
        }
        for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
            if (outputs[slot].value == none<ValueId>)
                continue;
            Tensor& tensor = tensorOf(outputs[slot]);
            const bool isLeftOnHost = kernel && site != Site::Refused && hasSlot(kernel->hostOutputs, slot);
            tensor.isMadeHere = true;
            tensor.isMadeOnHost = isOnCpu(site) || isLeftOnHost;
            tensor.followsShapes = isLeftOnHost || (isOnCpu(site) && followsShapes);
        }
        return site;
    }

    /// An operator that ONNX defines by a function is inlined if no provider has a kernel for it.
    static bool isExpandedByRuntime(const Node& node) {
        return isDefinedByFunction(node) && KernelTable::cuda().kernelsOf(node.domain, node.op).empty();
    }

    /// An initializer that both sides read is stored twice. What enters a graph is copied only if both sides read it.
    void collectCopies() {
        for (const Argument& argument : std::exchange(m_touched, {})) {
            const Tensor tensor = std::exchange(m_tensors[argument.value][argument.isOtherForm ? 1 : 0], {});
            const bool isOnHost = tensor.isMadeHere ? tensor.isMadeOnHost : tensor.isReadOnHost;
            if (!isInitializer(argument) && (isOnHost ? tensor.isReadOnDevice : tensor.isReadOnHost))
                m_result.copies.push_back({argument.value, isOnHost});
        }
    }

    const Model& m_model;
    const Plan* m_plan;
    Node m_addedCast;
    std::unordered_map<ValueId, ValueId> m_standIns;
    IdVector<ValueId, std::array<Tensor, 2>> m_tensors;
    std::vector<Argument> m_touched;
    Placement m_result;
};

} // namespace

Placement predictPlacement(const Model& model, const Plan* plan) {
    return Placer(model, plan).run();
}

std::string_view deviceOf(Site site) {
    if (site == Site::Constant || site == Site::Removed)
        return site == Site::Constant ? "constant" : "none";
    return isOnCpu(site) ? "cpu" : "cuda";
}

std::string explain(const Model& model, const Placement& placement, NodeId id) {
    const Node& node = model.nodes[id];
    const std::string op = printable(node.op) + (node.schema ? std::format("-{}", schemaVersionOf(node)) : "");
    switch (placement.sites[id]) {
    case Site::Expanded:
        return std::format("the runtime replaces {} by simpler nodes, whose places are not predicted", op);
    case Site::Constant: return "it becomes an initializer, and does not run";
    case Site::Removed: return "this Cast changes nothing, so it is left out";
    case Site::ShapeWork: return "it computes from a shape, which is on the CPU already";
    case Site::Dragged:
        return "its inputs are all shapes, small constants or model inputs, so the runtime keeps it on the CPU "
               "whatever its size";
    case Site::NoKernel:
        return std::format("ONNX Runtime {} has no CUDA kernel for {} with these types", KernelTable::release, op);
    case Site::Refused: return std::format("the CUDA kernel for {} does not support {}", op, cudaRefusal(node));
    case Site::Cuda: break;
    }
    return std::format("there is a CUDA kernel for {}", op);
}

} // namespace halfscope
