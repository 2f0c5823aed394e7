#include "core/placement/runtime_graph.h"

namespace halfscope {

namespace {

using Step = RuntimeGraph::Step;

bool isCast(const Step& step) {
    return step.node && step.node->is("Cast") && step.inputs.size() == 1 && step.outputs.size() == 1 &&
           step.inputs.front() != none<TensorId> && step.outputs.front() != none<TensorId>;
}

bool isIdle(const RuntimeGraph& graph, const Step& step) {
    return isCast(step) && graph.tensors[step.inputs.front()].element == graph.tensors[step.outputs.front()].element;
}

} // namespace

std::vector<bool> dropNeedlessCasts(RuntimeGraph& graph) {
    // The runtime looks for such pairs within one graph.
    IdVector<TensorId, GraphId> madeIdlyIn(graph.tensors.size(), none<GraphId>);
    IdVector<TensorId, std::pair<int, int>> idleAndAllReaders(graph.tensors.size());
    for (const Step& step : graph.steps) {
        if (isIdle(graph, step)) {
            madeIdlyIn[step.outputs.front()] = step.graph;
            idleAndAllReaders[step.inputs.front()].first += madeIdlyIn[step.inputs.front()] == step.graph ? 1 : 0;
        }
        for (const TensorId input : present(step.inputs))
            ++idleAndAllReaders[input].second;
    }
    std::unordered_map<TensorId, TensorId> standIns;
    for (Step& step : graph.steps) {
        const bool followsIdle = isIdle(graph, step) && madeIdlyIn[step.inputs.front()] == step.graph;
        for (TensorId& input : step.inputs)
            if (const auto standIn = standIns.find(input); standIn != standIns.end())
                input = standIn->second;
        if (!isIdle(graph, step) || graph.tensors[step.outputs.front()].isGraphOutput)
            continue;
        if (const auto [idle, all] = idleAndAllReaders[step.outputs.front()]; followsIdle || (all > 0 && idle == all)) {
            standIns[step.outputs.front()] = step.inputs.front();
            step.node = nullptr;
        }
    }
    std::vector<bool> isDropped;
    std::ranges::transform(graph.steps, std::back_inserter(isDropped), [](const Step& step) { return !step.node; });
    std::erase_if(graph.steps, [](const Step& step) { return !step.node; });
    return isDropped;
}

} // namespace halfscope
