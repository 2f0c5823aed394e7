#include "core/findings/residual_stream.h"

#include "core/ops/op_traits.h"

#include <map>

namespace halfscope {
namespace {

bool isProduct(const Node& node) {
    return hasAny(node, {Trait::MultipliesMatrices, Trait::Convolves, Trait::Attends, Trait::Recurs});
}

class StreamFinder {
public:
    StreamFinder(const Model& model, const RangeTable& ranges)
        : m_model(model), m_ranges(ranges), m_depths(model.values.size()),
          m_mainInputs(model.nodes.size(), none<ValueId>), m_seenFor(model.values.size(), none<NodeId>) {
        const auto weightOf = [&](ValueId value) { return std::pair(m_depths[value], elementsOf(value)); };
        for (const NodeId id : model.nodes.ids()) {
            const Node& node = model.nodes[id];
            const std::vector<ValueId> operands = operandsOf(node);
            if (operands.empty())
                continue;
            m_mainInputs[id] = std::ranges::max(operands, {}, weightOf);
            for (const ValueId output : present(node.outputs))
                m_depths[output] = m_depths[m_mainInputs[id]] + (isProduct(node) ? 1 : 0);
        }
    }

    ResidualStreams run() {
        // What many blocks add, such as a position's embedding, is no stream.
        constexpr std::size_t sharedFrom = 3;
        std::vector<Join> candidates;
        std::map<ValueId, std::size_t> addedTo;
        for (const NodeId id : m_model.nodes.ids()) {
            if (const std::optional<Join> join = joinAt(id)) {
                candidates.push_back(*join);
                ++addedTo[pathBack(join->carried, 0).back()];
            }
        }
        ResidualStreams streams{.traces = IdVector<ValueId, ResidualStreams::Trace>(m_model.values.size())};
        for (const Join& join : candidates)
            if (addedTo[pathBack(join.carried, 0).back()] < sharedFrom)
                streams.joins.add(join);
        trace(streams);
        link(streams);
        return streams;
    }

private:
    [[nodiscard]] std::vector<ValueId> operandsOf(const Node& node) const {
        std::vector<ValueId> operands;
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
            if (carriesData(m_model, node, slot))
                if (const Value& value = m_model.values[node.inputs[slot]];
                    !value.constant && (isFloat(value.type.element) || m_ranges.find(node.inputs[slot])))
                    operands.push_back(node.inputs[slot]);
        return operands;
    }

    /// Zero if that was not measured.
    [[nodiscard]] double elementsOf(ValueId value) const {
        const std::optional<TensorProfile>& tensor = m_ranges.tensors[value];
        return tensor && tensor->largestShape() ? elementsIn(*tensor->largestShape()) : 0;
    }

    /// The value and those that it mainly comes from, across so many products.
    [[nodiscard]] std::vector<ValueId> pathBack(ValueId value, int products) const {
        constexpr std::size_t longest = 48;
        std::vector<ValueId> path{value};
        while (path.size() < longest) {
            const NodeId producer = m_model.values[path.back()].producer;
            if (producer == none<NodeId> || m_mainInputs[producer] == none<ValueId>)
                break;
            if (isProduct(m_model.nodes[producer]) && products-- == 0)
                break;
            path.push_back(m_mainInputs[producer]);
        }
        return path;
    }

    /// A shortcut may pass one product of its own, where a block changes the width.
    bool comesFromCarried(const Join& join) {
        const std::vector<ValueId> forks = pathBack(join.carried, 1);
        const std::uint32_t shallowest = m_depths[forks.back()];
        for (std::vector<ValueId> open{join.added}; !open.empty();) {
            const ValueId value = open.back();
            open.pop_back();
            if (std::ranges::find(forks, value) != forks.end())
                return true;
            const NodeId producer = m_model.values[value].producer;
            if (producer == none<NodeId>)
                continue;
            for (const ValueId operand : operandsOf(m_model.nodes[producer]))
                if (m_depths[operand] >= shallowest && std::exchange(m_seenFor[operand], join.node) != join.node)
                    open.push_back(operand);
        }
        return false;
    }

    [[nodiscard]] bool isScore(ValueId value, int stepsLeft) const {
        return std::ranges::any_of(m_model.values[value].uses, [&](const Use& use) {
            const Node& node = m_model.nodes[use.node];
            const bool leadsOn = stepsLeft > 0 && hasAny(node, {Trait::MovesData, Trait::Casts, Trait::Selects});
            return node.is("Softmax") ||
                   (leadsOn && node.output(0) != none<ValueId> && isScore(node.output(0), stepsLeft - 1));
        });
    }

    std::optional<Join> joinAt(NodeId id) {
        const Node& node = m_model.nodes[id];
        const bool adds = isAnyOf(node, {"Add", "Sum"}) || has(node, Trait::AddsOperands) || node.op == "BiasAdd";
        if (!adds || node.output(0) == none<ValueId> || m_mainInputs[id] == none<ValueId>)
            return {};
        Join join{.node = id, .sum = node.output(0), .added = m_mainInputs[id]};
        for (const ValueId output : present(node.outputs)) // A fused norm gives the sum last, if at all.
            if (elementsOf(output) == elementsOf(node.output(0)))
                join.sum = output;
        for (const ValueId operand : operandsOf(node))
            if (m_depths[operand] < m_depths[join.added] && elementsOf(operand) == elementsOf(join.sum))
                join.carried = operand;
        if (join.carried == none<ValueId> || isScore(join.sum, 3) || !comesFromCarried(join))
            return {};
        join.maker = m_model.values[pathBack(join.added, 0).back()].producer;
        return join;
    }

    void trace(ResidualStreams& streams) const {
        IdVector<NodeId, JoinId> joinOf(m_model.nodes.size(), none<JoinId>);
        for (const JoinId id : streams.joins.ids())
            joinOf[streams.joins[id].node] = id;
        for (const NodeId id : m_model.nodes.ids()) {
            ResidualStreams::Trace found{.join = joinOf[id]};
            if (joinOf[id] == none<JoinId> && m_mainInputs[id] != none<ValueId>) {
                found = streams.traces[m_mainInputs[id]];
                found.products += isProduct(m_model.nodes[id]) ? 1 : 0;
            }
            for (const ValueId output : present(m_model.nodes[id].outputs))
                streams.traces[output] = found;
        }
        for (const JoinId id : streams.joins.ids())
            for (const ValueId value : pathBack(streams.joins[id].added, 0))
                streams.traces[value].feeds = id;
    }

    /// Of the joins that carry on from one, that with the fewest products between continues its stream.
    static void link(ResidualStreams& streams) {
        const auto traceOf = [&](JoinId id) { return streams.traces[streams.joins[id].carried]; };
        IdVector<JoinId, JoinId> heirs(streams.joins.size(), none<JoinId>);
        for (const JoinId id : streams.joins.ids())
            if (const JoinId earlier = traceOf(id).join; earlier != none<JoinId>)
                if (heirs[earlier] == none<JoinId> || traceOf(id).products < traceOf(heirs[earlier]).products)
                    heirs[earlier] = id;
        for (const JoinId id : streams.joins.ids()) {
            const JoinId earlier = traceOf(id).join;
            if (earlier >= id) // None, or in a graph with a cycle.
                continue;
            Join& join = streams.joins[id];
            join.isNested = heirs[earlier] != id || streams.joins[earlier].isNested;
            if (heirs[earlier] == id)
                join.previous = earlier;
        }
    }

    const Model& m_model;
    const RangeTable& m_ranges;
    /// The most products on a path from the inputs.
    IdVector<ValueId, std::uint32_t> m_depths;
    /// The deepest operand, and of those the largest.
    IdVector<NodeId, ValueId> m_mainInputs;
    IdVector<ValueId, NodeId> m_seenFor;
};

} // namespace

ResidualStreams findResidualStreams(const Model& model, const RangeTable& ranges) {
    return StreamFinder(model, ranges).run();
}

} // namespace halfscope
