#include "core/cost/estimate.h"

#include "core/ops/op_traits.h"

namespace halfscope {

namespace {

constexpr double giga = 1e9;
constexpr double micro = 1e-6;

} // namespace

double Load::secondsOn(const Processor& processor) const {
    return (processor.launchMicroseconds * micro) +
           (((matrixOperations / (isHalf ? processor.halfMatrixGflops : processor.matrixGflops)) +
             (otherOperations / processor.otherGflops) + (bytes / processor.memoryGigabytesPerSecond)) /
            giga);
}

double Pricing::bytesOf(TensorId tensor) const {
    const RuntimeGraph::Tensor& found = m_placement.graph.tensors[tensor];
    const double inside = isFloat(found.element) ? m_work.elements[found.value] : 1;
    const double elements = found.isInsideFunction ? inside : m_work.elements[found.value];
    return (found.initializerSize ? static_cast<double>(*found.initializerSize) : elements) * bitsOf(found.element) / 8;
}

Load Pricing::loadOf(StepIndex index) const {
    const RuntimeGraph::Step& step = m_placement.graph.steps[index];
    Load load;
    // These hand on their input's buffer.
    if (hasAny(*step.node, {Trait::ReadsOnlyShape, Trait::Reshapes}) || step.node->is("Identity"))
        return load;
    for (const TensorId output : present(step.outputs))
        load.bytes += bytesOf(output);
    if (movesData(*step.node)) { // It reads only what it writes.
        load.bytes *= 2;
        return load;
    }
    for (const TensorId input : present(step.inputs)) {
        load.bytes += bytesOf(input);
        load.isHalf = load.isHalf || isHalf(m_placement.graph.tensors[input].element);
    }
    if (step.source != none<NodeId> && m_placement.stepOf[step.source] == index) {
        load.matrixOperations = m_work.nodes[step.source].matrixOperations;
        load.otherOperations = m_work.nodes[step.source].otherOperations;
    }
    return load;
}

double Pricing::secondsOn(Device device, StepIndex index) const {
    return loadOf(index).secondsOn(device == Device::Gpu ? m_machine.gpu : m_machine.cpu);
}

double Pricing::secondsToCopy(TensorId tensor) const {
    return (m_machine.copyMicroseconds * micro) + (bytesOf(tensor) / m_machine.linkGigabytesPerSecond / giga);
}

double Pricing::totalSeconds() const {
    const RuntimeGraph& graph = m_placement.graph;
    double seconds = 0;
    IdVector<TensorId, bool> isCopied(graph.tensors.size());
    for (const Copy& copy : m_placement.copies) {
        seconds += secondsToCopy(copy.tensor);
        isCopied[copy.tensor] = true;
    }
    const auto copyOnce = [&](TensorId tensor) {
        seconds += std::exchange(isCopied[tensor], true) ? 0 : secondsToCopy(tensor);
    };
    for (StepIndex index = 0; index < graph.steps.size(); ++index) {
        const RuntimeGraph::Step& step = graph.steps[index];
        const StepSite& placed = m_placement.ofStep[index];
        seconds += secondsOn(isOnGpu(placed.site) ? Device::Gpu : Device::Cpu, index);
        for (std::size_t slot = 0; slot < step.inputs.size(); ++slot)
            if (const TensorId input = step.inputs[slot];
                input != none<TensorId> && graph.tensors[input].inputOf == mainGraph &&
                !graph.tensors[input].initializerSize && !placed.readsOnHost(slot))
                copyOnce(input);
        for (std::size_t slot = 0; slot < step.outputs.size(); ++slot)
            if (const TensorId output = step.outputs[slot]; output != none<TensorId> && step.graph == mainGraph &&
                                                            graph.tensors[output].isGraphOutput &&
                                                            !placed.makesOnHost(slot))
                copyOnce(output);
    }
    return seconds;
}

Result<double> estimateWith(const Plan& plan, const RangeTable& ranges, const PlanOptions& options, const Work& work,
                            const Machine& machine) {
    HS_ASSIGN(const PlanPtr other, replan(plan, ranges, options));
    return Pricing(predictPlacement(*other), work, machine).totalSeconds();
}

Result<Comparison> compareWithExtremes(const Plan& plan, const Placement& placement, const RangeTable& ranges,
                                       const Work& work, const Machine& machine) {
    PlanOptions half = plan.options;
    half.blockList.clear();
    half.format = half.format == Format::Fp32 ? Format::Fp16 : half.format;
    for (const NodeId id : plan.model().nodes.ids())
        if (plan.risks.ofNode[id].blocks || plan.subject->wasBlocked[id])
            half.blockList[{RuleKind::Node, plan.model().nodes[id].id}] = Choice::Allow;
    HS_ASSIGN(const PlanPtr unblocked, makePlan(plan.subject, ranges, half));
    return Comparison{.planned = Pricing(placement, work, machine).totalSeconds(),
                      .allFull = Pricing(predictPlacementAsItIs(plan), work, machine).totalSeconds(),
                      .allHalf = Pricing(predictPlacement(*unblocked), work, machine).totalSeconds()};
}

std::string formatSeconds(double seconds) {
    if (std::abs(seconds) >= 0.9995)
        return formatted("{:.2f} s", seconds);
    return std::abs(seconds) >= 0.9995e-3 ? formatted("{:.3g} ms", seconds * 1e3)
                                          : formatted("{:.0f} µs", seconds / micro);
}

} // namespace halfscope
