#include "core/placement/placement.h"

#include "core/base/regex_text.h"

namespace halfscope {

namespace {

using Step = RuntimeGraph::Step;

/// The runtime takes a longer initializer for a weight, which belongs on the device.
constexpr std::uint64_t longestHostInitializer = 100;

/// The CPU has few kernels for these, so the runtime never moves their consumers there.
bool isNarrowFloat(ElementType element) {
    return bitsOf(element) <= 16 && schemaNameOf(element).find("float") != std::string_view::npos;
}

class Placer {
public:
    Placer(const Model& model, Placement& result)
        : m_model(model), m_result(result), m_graph(result.graph), m_gpu(*result.gpu) {}

    void run() {
        constexpr int deepestFunction = 8;
        partition();
        for (int depth = 0; depth < deepestFunction && expandUnclaimed(); ++depth)
            partition();
        const std::vector<bool> isDropped = dropNeedlessCasts(m_graph);
        std::erase_if(m_result.ofStep, [&](const StepSite& site) { return isDropped[&site - m_result.ofStep.data()]; });
        findCopies();
        summarizeNodes();
    }

private:
    void partition() {
        m_result.ofStep.assign(m_graph.steps.size(), {.site = Site::NoKernel});
        offerSteps(false);
        if (m_gpu.partitionsTwice)
            offerSteps(true);
    }

    /// What the GPU has taken it keeps. So in a second round its Shape nodes push nothing back to the CPU.
    void offerSteps(bool isSecondRound) {
        m_followsShapesIn = IdVector<TensorId, GraphId>(m_graph.tensors.size(), none<GraphId>);
        for (std::size_t index = 0; index < m_graph.steps.size(); ++index) {
            const Step& step = m_graph.steps[index];
            StepSite& placed = m_result.ofStep[index];
            if (isOnGpu(placed.site))
                continue;
            const bool followsShapes = std::ranges::any_of(
                present(step.inputs), [&](TensorId input) { return m_followsShapesIn[input] == step.graph; });
            if (!isSecondRound || placed.kernel)
                placed = place(step, followsShapes);
            for (std::size_t slot = 0; slot < step.outputs.size(); ++slot) {
                const bool isSeed =
                    placed.kernel && placed.site != Site::Pinned && hasSlot(placed.kernel->hostOutputs, slot);
                if (step.outputs[slot] != none<TensorId> && (isSeed || (followsShapes && !isOnGpu(placed.site))))
                    m_followsShapesIn[step.outputs[slot]] = step.graph;
            }
        }
    }

    [[nodiscard]] StepSite place(const Step& step, bool followsShapes) const {
        const Signature signature = m_graph.signatureOf(step);
        const KernelMatch match = findKernel(*m_gpu.kernels, signature);
        StepSite placed{.refusedType = match.refusedType};
        if (match.kernel && step.node->proto)
            placed.declined = m_gpu.declines(m_model, *step.node);
        if (placed.declined.empty())
            placed.kernel = match.kernel;
        const auto allows = [&](std::size_t slot) {
            return allowsPushBack(step.inputs[slot], step.graph, hasSlot(match.kernel->hostInputs, slot));
        };
        if (!placed.declined.empty())
            placed.site = Site::Refused;
        else if (!placed.kernel)
            placed.site = isIntegerShapeWork(step, followsShapes) ? Site::ShapeWork : Site::NoKernel;
        else if (followsShapes && std::ranges::all_of(std::views::iota(std::size_t{0}, step.inputs.size()), allows))
            placed.site = makesOnlyShapes(step) ? Site::ShapeWork : Site::Dragged;
        else if (step.source != none<NodeId> && m_result.pins.deviceOf(step.source) == Device::Cpu)
            placed.site = Site::Pinned;
        // An operator that no schema describes comes from the user's own library, with kernels that we cannot know.
        if (isOnCpu(placed.site) && step.schema && !m_gpu.release.runsOnCpu(signature))
            placed.site = Site::Unrunnable;
        return placed;
    }

    [[nodiscard]] bool makesOnlyShapes(const Step& step) const {
        return std::ranges::all_of(present(step.outputs), [&](TensorId output) { return isShapeSized(output); });
    }

    /// A GPU with no kernels for int64 leaves such work to the CPU, where any other would have pushed it.
    [[nodiscard]] bool isIntegerShapeWork(const Step& step, bool followsShapes) const {
        const auto isAtHand = [&](TensorId input) { return allowsPushBack(input, step.graph, false); };
        const auto isInt64 = [&](TensorId input) { return m_graph.tensors[input].element == ElementType::Int64; };
        return followsShapes && std::ranges::all_of(present(step.inputs), isAtHand) &&
               std::ranges::any_of(present(step.inputs), isInt64) && makesOnlyShapes(step);
    }

    /// Whether an input is as good on the CPU as on the device.
    [[nodiscard]] bool allowsPushBack(TensorId input, GraphId graph, bool isHostSlot) const {
        if (input == none<TensorId> || isNarrowFloat(m_graph.tensors[input].element))
            return false;
        const RuntimeGraph::Tensor& tensor = m_graph.tensors[input];
        return (tensor.initializerSize && *tensor.initializerSize <= longestHostInitializer) ||
               tensor.inputOf == graph || (m_followsShapesIn[input] == graph && !isHostSlot);
    }

    /// The runtime tests no sizes, so a whole activation can follow one scalar onto the CPU.
    [[nodiscard]] bool isShapeSized(TensorId output) const {
        const RuntimeGraph::Tensor& tensor = m_graph.tensors[output];
        const auto count = m_model.values[tensor.value].type.elementCount();
        return tensor.isInsideFunction || (count ? *count <= longestHostInitializer : !isFloat(tensor.element));
    }

    /// An operator that ONNX defines by a function is inlined if no provider takes it as it is.
    bool expandUnclaimed() {
        std::map<std::size_t, std::vector<Step>> bodies;
        for (std::size_t index = 0; index < m_graph.steps.size(); ++index) {
            const Step& step = m_graph.steps[index];
            if (isOnGpu(m_result.ofStep[index].site) || !isDefinedByFunction(step.schema) ||
                findKernel(m_gpu.release.cpuKernels, m_graph.signatureOf(step)).kernel)
                continue;
            if (auto body = expandFunction(m_graph, step))
                bodies[index] = std::move(*body);
        }
        if (bodies.empty())
            return false;
        std::vector<Step> steps;
        for (std::size_t index = 0; index < m_graph.steps.size(); ++index) {
            if (const auto body = bodies.find(index); body != bodies.end())
                std::ranges::move(body->second, std::back_inserter(steps));
            else
                steps.push_back(std::move(m_graph.steps[index]));
        }
        m_graph.steps = std::move(steps);
        return true;
    }

    /// Who handles a tensor within one graph.
    struct Handlers {
        GraphId graph = none<GraphId>;
        StepIndex producer = none<StepIndex>;
        bool isMadeOnHost = false;
        std::array<StepIndex, 2> firstReader{none<StepIndex>, none<StepIndex>}; ///< On the device, and on the host.

        /// What enters a graph is copied only if both sides read it.
        [[nodiscard]] bool isOnHost() const {
            return producer == none<StepIndex> ? firstReader[1] != none<StepIndex> : isMadeOnHost;
        }
    };

    void findCopies() {
        m_result.copiedInputs = IdVector<NodeId, std::uint64_t>(m_model.nodes.size());
        IdVector<TensorId, Handlers> handlers(m_graph.tensors.size());
        for (StepIndex begin = 0, end = 0; begin < m_graph.steps.size(); begin = end) {
            const GraphId graph = m_graph.steps[begin].graph;
            const auto handlersOf = [&](TensorId tensor) -> Handlers& {
                return handlers[tensor].graph == graph ? handlers[tensor] : handlers[tensor] = {graph};
            };
            for (; end < m_graph.steps.size() && m_graph.steps[end].graph == graph; ++end) {
                const Step& step = m_graph.steps[end];
                for (std::size_t slot = 0; slot < step.inputs.size(); ++slot) {
                    if (step.inputs[slot] == none<TensorId>)
                        continue;
                    StepIndex& first =
                        handlersOf(step.inputs[slot]).firstReader[m_result.ofStep[end].readsOnHost(slot) ? 1 : 0];
                    first = std::min(first, end);
                }
                for (std::size_t slot = 0; slot < step.outputs.size(); ++slot)
                    if (step.outputs[slot] != none<TensorId>)
                        handlersOf(step.outputs[slot]) = {graph, end, m_result.ofStep[end].makesOnHost(slot)};
            }
            for (StepIndex index = begin; index < end; ++index)
                addCopiesFor(index, handlers);
        }
    }

    /// One that both sides read is stored twice, not copied. To a body, those of outer graphs are like inputs.
    [[nodiscard]] bool isOwnInitializer(TensorId id, GraphId graph) const {
        const RuntimeGraph::Tensor& tensor = m_graph.tensors[id];
        return tensor.initializerSize && m_model.values[tensor.value].graph == graph;
    }
    void addCopiesFor(StepIndex reader, IdVector<TensorId, Handlers>& handlers) {
        const Step& step = m_graph.steps[reader];
        for (std::size_t slot = 0; slot < step.inputs.size(); ++slot) {
            const TensorId input = step.inputs[slot];
            const bool wantsHost = m_result.ofStep[reader].readsOnHost(slot);
            if (input == none<TensorId> || isOwnInitializer(input, step.graph) ||
                handlers[input].isOnHost() == wantsHost)
                continue;
            if (step.source != none<NodeId> && !step.isInsideFunction && slot < 64)
                m_result.copiedInputs[step.source] |= std::uint64_t{1} << slot;
            if (std::exchange(handlers[input].firstReader[wantsHost ? 1 : 0], none<StepIndex>) != none<StepIndex>)
                m_result.copies.push_back(
                    {m_graph.tensors[input].value, !wantsHost, input, handlers[input].producer, reader});
        }
    }

    /// An expanded node takes the worst site of its steps.
    void summarizeNodes() {
        const auto rank = [&](StepIndex index) {
            const Site site = m_result.ofStep[index].site;
            return std::tuple(site == Site::Unrunnable, isFallback(site), isOnGpu(site));
        };
        m_result.stepOf = IdVector<NodeId, StepIndex>(m_model.nodes.size(), none<StepIndex>);
        for (StepIndex index = 0; index < m_graph.steps.size(); ++index)
            if (const NodeId node = m_graph.steps[index].source;
                node != none<NodeId> &&
                (m_result.stepOf[node] == none<StepIndex> || rank(index) > rank(m_result.stepOf[node])))
                m_result.stepOf[node] = index;
        for (const NodeId id : m_model.nodes.ids()) {
            const StepIndex index = m_result.stepOf[id];
            if (index == none<StepIndex>)
                m_result.sites.add(m_model.nodes[id].is("Constant") ? Site::Constant : Site::Removed);
            else
                m_result.sites.add(m_graph.steps[index].isInsideFunction && isOnGpu(m_result.ofStep[index].site)
                                       ? Site::Expanded
                                       : m_result.ofStep[index].site);
        }
    }

    const Model& m_model;
    Placement& m_result;
    RuntimeGraph& m_graph;
    const Target& m_gpu;
    /// The graph in which a tensor is on the host, as are all its sources back to a shape.
    IdVector<TensorId, GraphId> m_followsShapesIn;
};

Placement place(const Model& model, Placement placement) {
    Placer(model, placement).run();
    return placement;
}

} // namespace

Placement predictPlacement(const Plan& plan) {
    return place(plan.model(),
                 {.gpu = &plan.target->gpu(), .pins = plan.pins, .graph = lowerModel(plan.model(), &plan)});
}

Placement predictPlacementAsItIs(const Plan& plan) {
    return place(plan.model(),
                 {.gpu = &plan.target->gpu(), .pins = plan.pins, .graph = lowerModel(plan.model(), nullptr)});
}

PinList pinsOf(const Model& model, const Placement& placement) {
    PinList list;
    for (const NodeId id : model.nodes.ids())
        if (const Site site = placement.sites[id]; isOnCpu(site) || isOnGpu(site))
            list.rules.push_back({isOnCpu(site) ? Device::Cpu : Device::Gpu, escapeRegex(model.nodes[id].op),
                                  escapeRegex(model.nodes[id].id)});
    return list;
}

} // namespace halfscope
