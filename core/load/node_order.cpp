#include "core/load/node_order.h"

#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

#include <unordered_map>
#include <unordered_set>

namespace halfscope {
namespace {

void addNamesRead(const onnx::NodeProto& node, std::vector<std::string_view>& names) {
    names.insert(names.end(), node.input().begin(), node.input().end());
    forEachBody(node, [&](const onnx::GraphProto& body, std::string_view) {
        std::unordered_set<std::string_view> local;
        std::vector<std::string_view> read;
        for (const auto& input : body.input())
            local.insert(input.name());
        for (const auto& tensor : body.initializer())
            local.insert(tensor.name());
        for (const auto& inner : body.node()) {
            local.insert(inner.output().begin(), inner.output().end());
            addNamesRead(inner, read);
        }
        for (const auto& output : body.output())
            read.emplace_back(output.name());
        std::ranges::copy_if(read, std::back_inserter(names), [&](auto name) { return !local.contains(name); });
    });
}

} // namespace

std::vector<const onnx::NodeProto*> sortedNodes(const onnx::GraphProto& graph) {
    std::unordered_map<std::string_view, int> producers;
    producers.reserve(graph.node_size());
    for (int index = 0; index < graph.node_size(); ++index)
        for (const std::string& output : graph.node(index).output())
            if (!output.empty())
                producers.emplace(output, index);

    // Depth first, with a stack of our own: a chain can be far longer than the call stack.
    enum class State : std::uint8_t { New, Open, Done };
    std::vector<State> states(graph.node_size());
    std::vector<const onnx::NodeProto*> sorted;
    std::vector<int> stack;
    std::vector<std::string_view> names;
    for (int index = graph.node_size() - 1; index >= 0; --index)
        stack.push_back(index);
    while (!stack.empty()) {
        const int index = stack.back();
        if (states[index] != State::New) {
            stack.pop_back();
            if (std::exchange(states[index], State::Done) == State::Open)
                sorted.push_back(&graph.node(index));
            continue;
        }
        states[index] = State::Open;
        names.clear();
        addNamesRead(graph.node(index), names);
        for (const std::string_view name : names | std::views::reverse)
            if (const auto found = producers.find(name);
                found != producers.end() && states[found->second] == State::New)
                stack.push_back(found->second);
    }
    return sorted;
}

} // namespace halfscope
