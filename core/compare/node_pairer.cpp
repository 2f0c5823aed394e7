#include "core/compare/node_pairer.h"

#include "core/base/text.h"

namespace halfscope {
namespace {

bool isSameOp(const Node& first, const Node& second) {
    return first.op == second.op && first.domain == second.domain;
}

/// Starts from what is sure, and spreads along the edges. It guesses only where nothing sure is left.
class NodePairer {
public:
    NodePairer(const Likeness& first, const Likeness& second, Trust trust)
        : m_first(first), m_second(second), m_trust(trust), m_pairing{Partners(first.model), Partners(second.model)},
          m_isReached(first.model.values.size()) {}

    std::vector<NodePair> run() {
        m_pairing.ofFirst.graphs[mainGraph] = m_pairing.ofSecond.graphs[mainGraph] = mainGraph;
        if (m_trust == Trust::Names)
            pairByNames(mainGraph, mainGraph);
        pairByLabels(m_first.weightLabels(), m_second.weightLabels(), Ties::Leave);
        for (const auto& ends : {pairInputs(m_first.model, m_second.model), pairOutputs(m_first.model, m_second.model)})
            for (const auto& [first, second] : ends)
                reach(first, second);
        spread();

        // Weights in a body count only once its owner is paired.
        pairByLabels(m_first.weightLabels(), m_second.weightLabels(), Ties::Leave);
        for (std::size_t radius = Likeness::radii - 1; radius >= narrowestRadius; --radius) {
            pairByLabels(m_first.labels(radius), m_second.labels(radius), Ties::Leave);
            spread();
        }
        pairByLabels(m_first.labels(Likeness::radii - 1), m_second.labels(Likeness::radii - 1), Ties::Break);
        for (const NodeId node : m_first.model.nodes.ids())
            pairByPlace(node);
        return std::move(m_found);
    }

private:
    enum class Ties : std::uint8_t { Leave, Break };
    using Rivals = std::pair<std::vector<NodeId>, std::vector<NodeId>>;

    /// Nodes that are alike within fewer steps are so by chance.
    static constexpr std::size_t narrowestRadius = 2;

    [[nodiscard]] const Node& inFirst(NodeId node) const { return m_first.model.nodes[node]; }
    [[nodiscard]] const Node& inSecond(NodeId node) const { return m_second.model.nodes[node]; }

    [[nodiscard]] bool canPair(NodeId first, NodeId second) const {
        return first != none<NodeId> && second != none<NodeId> && !m_pairing.ofFirst.has(first) &&
               !m_pairing.ofSecond.has(second) &&
               m_pairing.ofFirst.graphs[inFirst(first).graph] == inSecond(second).graph;
    }

    void pair(NodeId first, NodeId second) {
        if (!canPair(first, second))
            return;
        m_found.emplace_back(first, second);
        for (const auto& [one, other] : joinNodes(m_pairing, m_first.model, m_second.model, {first, second})) {
            if (m_trust == Trust::Names)
                pairByNames(one, other);
            reachAll(m_first.model.graphs[one].inputs, m_second.model.graphs[other].inputs);
            reachAll(m_first.model.graphs[one].outputs, m_second.model.graphs[other].outputs);
        }
        if (!m_first.isPassedOver(first) && !m_second.isPassedOver(second)) {
            reachAll(inFirst(first).inputs, inSecond(second).inputs);
            reachAll(inFirst(first).outputs, inSecond(second).outputs);
        }
    }

    void pairByNames(GraphId first, GraphId second) {
        std::unordered_map<std::string_view, NodeId> byId;
        std::unordered_map<std::string_view, NodeId> byOutput;
        for (const NodeId node : m_second.model.graphs[second].nodes) {
            byId.emplace(localId(m_second.model, inSecond(node)), node);
            for (const ValueId output : present(inSecond(node).outputs))
                byOutput.emplace(m_second.model.values[output].name, node);
        }
        for (const NodeId node : m_first.model.graphs[first].nodes)
            if (const auto found = byId.find(localId(m_first.model, inFirst(node))); found != byId.end())
                pair(node, found->second);
        for (const NodeId node : m_first.model.graphs[first].nodes)
            for (const ValueId output : present(inFirst(node).outputs))
                if (const auto found = byOutput.find(m_first.model.values[output].name);
                    found != byOutput.end() && isSameOp(inFirst(node), inSecond(found->second)))
                    pair(node, found->second);
    }

    void pairByLabels(const Likeness::Labels& first, const Likeness::Labels& second, Ties ties) {
        // By the graph of the second model too, since the branches of an If are often alike.
        std::map<std::pair<std::uint64_t, GraphId>, Rivals> bearers;
        for (const NodeId node : second.ids())
            if (second[node] != 0 && !m_pairing.ofSecond.has(node) && !m_second.isPassedOver(node))
                bearers[{second[node], inSecond(node).graph}].second.push_back(node);
        std::vector<Rivals*> inOrder;
        for (const NodeId node : first.ids()) {
            const auto found = bearers.find({first[node], m_pairing.ofFirst.graphs[inFirst(node).graph]});
            if (found == bearers.end() || m_pairing.ofFirst.has(node) || m_first.isPassedOver(node))
                continue;
            if (found->second.first.empty())
                inOrder.push_back(&found->second);
            found->second.first.push_back(node);
        }
        for (const Rivals* rivals : inOrder) {
            if (ties == Ties::Break)
                pairInOrder(*rivals);
            else if (rivals->first.size() == 1 && rivals->second.size() == 1)
                pair(rivals->first.front(), rivals->second.front());
        }
    }

    /// Each guess is followed as far as it leads before the next is made.
    void pairInOrder(const Rivals& rivals) {
        auto next = rivals.second.begin();
        for (const NodeId node : rivals.first) {
            next = std::find_if(next, rivals.second.end(), [&](NodeId each) { return !m_pairing.ofSecond.has(each); });
            if (next == rivals.second.end())
                return;
            pair(node, *next);
            spreadSurely();
        }
    }

    void reachAll(const std::vector<ValueId>& first, const std::vector<ValueId>& second) {
        for (std::size_t slot = 0; slot < std::min(first.size(), second.size()); ++slot)
            reach(first[slot], second[slot]);
    }

    void reach(ValueId first, ValueId second) {
        if (first != none<ValueId> && second != none<ValueId>)
            m_reached.emplace_back(m_first.sourceOf(first), m_second.sourceOf(second));
    }

    /// A value has one producer, and often one reader of each kind.
    void spreadSurely() {
        for (; !m_reached.empty(); m_reached.pop_front()) {
            const auto [first, second] = m_reached.front();
            const Value& value = m_first.model.values[first];
            const NodeId producer = m_second.model.values[second].producer;
            if (canPair(value.producer, producer) && isSameOp(inFirst(value.producer), inSecond(producer)))
                pair(value.producer, producer);
            // That two nodes read the same small constant says nothing of them.
            if (value.constant || std::exchange(m_isReached[first], true))
                continue;
            for (Rivals& rivals : readersOf(first, second)) {
                if (rivals.first.size() == 1 && rivals.second.size() == 1)
                    pair(rivals.first.front(), rivals.second.front());
                else if (!rivals.first.empty() && !rivals.second.empty())
                    m_unsure.push_back(std::move(rivals));
            }
        }
    }

    /// The unpaired ones, apart by operator, slot and graph.
    [[nodiscard]] std::vector<Rivals> readersOf(ValueId first, ValueId second) const {
        std::map<std::tuple<std::string_view, std::string_view, std::uint32_t, GraphId>, Rivals> kinds;
        for (const auto& [id, slot] : m_first.readersOf(first))
            if (const Node& node = inFirst(id); !m_pairing.ofFirst.has(id))
                kinds[{node.domain, node.op, slot, m_pairing.ofFirst.graphs[node.graph]}].first.push_back(id);
        for (const auto& [id, slot] : m_second.readersOf(second))
            if (const Node& node = inSecond(id); !m_pairing.ofSecond.has(id))
                kinds[{node.domain, node.op, slot, node.graph}].second.push_back(id);
        std::vector<Rivals> all;
        std::ranges::move(std::views::values(kinds), std::back_inserter(all));
        return all;
    }

    void spread() {
        for (spreadSurely(); !m_unsure.empty(); m_unsure.pop_front()) {
            const Rivals& rivals = m_unsure.front();
            for (std::size_t radius = Likeness::radii; radius-- > 0;) {
                std::map<std::uint64_t, Rivals> alike;
                for (const NodeId node : rivals.first)
                    alike[m_first.labels(radius)[node]].first.push_back(node);
                for (const NodeId node : rivals.second)
                    alike[m_second.labels(radius)[node]].second.push_back(node);
                for (const Rivals& some : std::views::values(alike))
                    pairInOrder(some);
            }
            pairInOrder(rivals);
        }
    }

    [[nodiscard]] bool readsTheSame(ValueId first, ValueId second) const {
        if (first == none<ValueId> || second == none<ValueId>)
            return first == second;
        const NodeId producer = m_first.model.values[first].producer;
        const NodeId other = m_second.model.values[second].producer;
        return producer == none<NodeId> ? other == none<NodeId>
                                        : other != none<NodeId> && m_pairing.ofFirst.nodes[producer] == other;
    }

    /// The node that feeds the same input of a paired reader, or the same output of the graph.
    [[nodiscard]] ValueId inPlaceOf(ValueId output) const {
        for (const Use& use : m_first.model.values[output].uses)
            if (m_pairing.ofFirst.has(use.node))
                return inSecond(m_pairing.ofFirst.nodes[use.node]).input(use.slot);
        const GraphId graph = m_first.model.values[output].graph;
        if (!m_first.model.values[output].isGraphOutput || m_pairing.ofFirst.graphs[graph] == none<GraphId>)
            return none<ValueId>;
        const std::vector<ValueId>& outputs = m_first.model.graphs[graph].outputs;
        const std::vector<ValueId>& others = m_second.model.graphs[m_pairing.ofFirst.graphs[graph]].outputs;
        return outputs.size() == others.size() ? others[std::ranges::find(outputs, output) - outputs.begin()]
                                               : none<ValueId>;
    }

    /// For the Casts, and for a node whose operator was swapped between the same neighbours.
    void pairByPlace(NodeId id) {
        const Node& node = inFirst(id);
        if (m_pairing.ofFirst.has(id) || node.output(0) == none<ValueId>)
            return;
        // Casts may follow each other, and only the last of them has a paired reader.
        ValueId last = node.output(0);
        std::size_t casts = 0;
        for (; m_first.isPassedOver(id) && inPlaceOf(last) == none<ValueId> && casts < longestCastChain; ++casts) {
            const std::vector<Use>& uses = m_first.model.values[last].uses;
            if (uses.empty() || !m_first.isPassedOver(uses.front().node))
                break;
            last = inFirst(uses.front().node).output(0);
        }
        ValueId place = inPlaceOf(last);
        for (; casts > 0 && place != none<ValueId>; --casts) {
            const NodeId cast = m_second.model.values[place].producer;
            place = cast == none<NodeId> ? none<ValueId> : inSecond(cast).input(0);
        }
        if (place == none<ValueId>)
            return;
        const NodeId other =
            m_second.model.values[m_first.isPassedOver(id) ? place : m_second.sourceOf(place)].producer;
        if (!canPair(id, other) || m_first.isPassedOver(id) != m_second.isPassedOver(other))
            return;
        const auto isAlike = [&](ValueId first, ValueId second) {
            return readsTheSame(m_first.sourceOf(first), m_second.sourceOf(second));
        };
        if (std::ranges::equal(node.inputs, inSecond(other).inputs, isAlike))
            pair(id, other);
    }

    static constexpr std::size_t longestCastChain = 8;

    const Likeness& m_first;
    const Likeness& m_second;
    Trust m_trust;
    Pairing m_pairing;
    std::vector<NodePair> m_found;
    IdVector<ValueId, bool> m_isReached;
    std::deque<ValuePair> m_reached;
    std::deque<Rivals> m_unsure;
};

} // namespace

std::vector<std::pair<GraphId, GraphId>> joinNodes(Pairing& pairing, const Model& first, const Model& second,
                                                   NodePair nodes) {
    pairing.ofFirst.nodes[nodes.first] = nodes.second;
    pairing.ofSecond.nodes[nodes.second] = nodes.first;
    std::vector<std::pair<GraphId, GraphId>> bodies;
    for (const GraphId body : first.nodes[nodes.first].bodies) {
        const std::vector<GraphId>& others = second.nodes[nodes.second].bodies;
        const auto other = std::ranges::find_if(others, [&](GraphId each) {
            return pairing.ofSecond.graphs[each] == none<GraphId> &&
                   second.graphs[each].attribute == first.graphs[body].attribute;
        });
        if (other == others.end())
            continue;
        pairing.ofFirst.graphs[body] = *other;
        pairing.ofSecond.graphs[*other] = body;
        bodies.emplace_back(body, *other);
    }
    return bodies;
}

std::string_view localId(const Model& model, const Node& node) {
    const NodeId owner = model.graphs[node.graph].owner;
    return std::string_view(node.id).substr(owner == none<NodeId> ? 0 : model.nodes[owner].id.size());
}

std::vector<NodePair> pairNodes(const Likeness& first, const Likeness& second, Trust trust) {
    return NodePairer(first, second, trust).run();
}

} // namespace halfscope
