#include "core/compare/pairing.h"

#include "core/compare/node_pairer.h"

namespace halfscope {
namespace {

std::vector<ValuePair> pairEnds(const Model& first, const std::vector<ValueId>& ends, const Model& second,
                                const std::vector<ValueId>& others) {
    std::multimap<std::string_view, std::size_t> free;
    for (std::size_t slot = 0; slot < others.size(); ++slot)
        free.emplace(second.values[others[slot]].name, slot);
    std::vector<ValuePair> pairs;
    for (const ValueId end : ends) {
        const auto found = free.find(first.values[end].name);
        pairs.emplace_back(end, found == free.end() ? none<ValueId> : others[found->second]);
        if (found != free.end())
            free.erase(found);
    }
    std::set<std::size_t> left;
    std::ranges::copy(std::views::values(free), std::inserter(left, left.end()));
    for (ValuePair& pair : pairs)
        if (pair.second == none<ValueId> && ends.size() == others.size())
            pair.second = others[left.extract(left.begin()).value()];
    std::erase_if(pairs, [](const ValuePair& pair) { return pair.second == none<ValueId>; });
    return pairs;
}

std::vector<ValueId> feedableInputs(const Model& model) {
    std::vector<ValueId> inputs = model.graphs[mainGraph].inputs;
    std::erase_if(inputs, [&](ValueId input) { return !model.values[input].canBeFed; });
    return inputs;
}

/// Finds the values' counterparts, once the nodes have theirs.
class ValuePairer {
public:
    ValuePairer(const Model& first, const Model& second, Pairing& pairing)
        : m_first(first), m_second(second), m_pairing(pairing) {}

    void run() {
        for (const auto& [first, second] : pairInputs(m_first, m_second))
            pair(first, second);
        std::vector<ValuePair> read = pairOutputs(m_first, m_second);
        std::vector<ValuePair> made;
        for (const GraphId graph : m_first.graphs.ids()) {
            const GraphId other = m_pairing.ofFirst.graphs[graph];
            if (graph == mainGraph || other == none<GraphId>)
                continue;
            zip(m_first.graphs[graph].inputs, m_second.graphs[other].inputs, made);
            zip(m_first.graphs[graph].outputs, m_second.graphs[other].outputs, read);
        }
        for (const NodeId node : m_first.nodes.ids()) {
            if (const NodeId other = m_pairing.ofFirst.nodes[node]; other != none<NodeId>) {
                zip(m_first.nodes[node].inputs, m_second.nodes[other].inputs, read);
                zip(m_first.nodes[node].outputs, m_second.nodes[other].outputs, made);
            }
        }
        for (auto& [first, second] : read) {
            first = pastLoneCasts(m_first, m_pairing.ofFirst, first);
            second = pastLoneCasts(m_second, m_pairing.ofSecond, second);
        }

        // A node that has absorbed its successor makes what that one made.
        for (const auto& [first, second] : read)
            if ((isMadeByLoneNode(m_first, m_pairing.ofFirst, first) ||
                 isMadeByLoneNode(m_second, m_pairing.ofSecond, second)) &&
                m_first.values[first].name == m_second.values[second].name)
                pair(first, second);
        for (const auto& [first, second] : made)
            pair(first, second);
        for (const auto& [first, second] : read)
            if (areOfOneKind(first, second) && m_first.values[first].name == m_second.values[second].name)
                pair(first, second);
        for (const auto& [first, second] : read)
            if (areOfOneKind(first, second))
                pair(first, second);
        for (const ValueId id : m_first.values.ids())
            if (const auto found = m_second.valueById.find(m_first.values[id].id);
                found != m_second.valueById.end() && areOfOneKind(id, found->second))
                pair(id, found->second);
    }

private:
    static void zip(const std::vector<ValueId>& first, const std::vector<ValueId>& second,
                    std::vector<ValuePair>& pairs) {
        for (std::size_t slot = 0; slot < std::min(first.size(), second.size()); ++slot)
            if (first[slot] != none<ValueId> && second[slot] != none<ValueId>)
                pairs.emplace_back(first[slot], second[slot]);
    }

    static bool isMadeByLoneNode(const Model& model, const Partners& partners, ValueId value) {
        const NodeId producer = model.values[value].producer;
        return producer != none<NodeId> && !partners.has(producer);
    }

    /// Both are weights, or both come from nodes that the other model lacks.
    [[nodiscard]] bool areOfOneKind(ValueId first, ValueId second) const {
        const Value& one = m_first.values[first];
        const Value& other = m_second.values[second];
        if (one.producer == none<NodeId> && other.producer == none<NodeId>)
            return !one.canBeFed && !other.canBeFed;
        return isMadeByLoneNode(m_first, m_pairing.ofFirst, first) &&
               isMadeByLoneNode(m_second, m_pairing.ofSecond, second);
    }

    void pair(ValueId first, ValueId second) {
        if (m_pairing.ofFirst.has(first) || m_pairing.ofSecond.has(second))
            return;
        m_pairing.ofFirst.values[first] = second;
        m_pairing.ofSecond.values[second] = first;
    }

    const Model& m_first;
    const Model& m_second;
    Pairing& m_pairing;
};

struct Agreement {
    std::int64_t agreeing = 0;
    std::int64_t conflicting = 0;

    void count(bool agrees) { ++(agrees ? agreeing : conflicting); }
    [[nodiscard]] std::int64_t balance() const { return agreeing - conflicting; }
};

/// How well the operators, the weights and the edges of the paired nodes agree.
Agreement agreementOf(const Likeness& first, const Likeness& second, const Pairing& pairing) {
    Agreement agreement;
    for (const NodeId id : first.model.nodes.ids()) {
        if (!pairing.ofFirst.has(id))
            continue;
        const Node& node = first.model.nodes[id];
        const Node& other = second.model.nodes[pairing.ofFirst.nodes[id]];
        agreement.count(node.op == other.op);
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const ValueId read = first.sourceOf(node.input(slot));
            const ValueId otherRead = second.sourceOf(other.input(slot));
            if (first.markOf(read) != 0 && second.markOf(otherRead) != 0)
                agreement.count(first.markOf(read) == second.markOf(otherRead));
            else if (read != none<ValueId> && otherRead != none<ValueId> && pairing.ofFirst.has(read) &&
                     pairing.ofSecond.has(otherRead))
                agreement.count(pairing.ofFirst.values[read] == otherRead);
        }
    }
    return agreement;
}

} // namespace

ValueId pastLoneCasts(const Model& model, const Partners& partners, ValueId value) {
    for (NodeId next = model.values[value].producer; next != none<NodeId>;) {
        const Node& node = model.nodes[next];
        if (partners.has(next) || !(node.is("Cast") || node.is("Identity")) || !node.hasInput(0))
            break;
        value = node.input(0);
        next = model.values[value].producer;
    }
    return value;
}

std::vector<ValuePair> pairInputs(const Model& first, const Model& second) {
    return pairEnds(first, feedableInputs(first), second, feedableInputs(second));
}

std::vector<ValuePair> pairOutputs(const Model& first, const Model& second) {
    return pairEnds(first, first.graphs[mainGraph].outputs, second, second.graphs[mainGraph].outputs);
}

Pairing pairingOf(const Model& first, const Model& second, std::span<const NodePair> nodes) {
    Pairing pairing{Partners(first), Partners(second)};
    pairing.ofFirst.graphs[mainGraph] = pairing.ofSecond.graphs[mainGraph] = mainGraph;
    for (const NodePair& pair : nodes)
        if (!pairing.ofFirst.has(pair.first) && !pairing.ofSecond.has(pair.second))
            joinNodes(pairing, first, second, pair);
    ValuePairer(first, second, pairing).run();
    return pairing;
}

Result<Pairing> pairModels(const Model& first, const Model& second, const JobContext& job) {
    job.report("Pairing the nodes");
    const Likeness ofFirst(first);
    const Likeness ofSecond(second);
    HS_TRY(job.checkpoint());
    Pairing byNames = pairingOf(first, second, pairNodes(ofFirst, ofSecond, Trust::Names));
    const Agreement agreement = agreementOf(ofFirst, ofSecond, byNames);
    if (agreement.conflicting == 0)
        return byNames;

    HS_TRY(job.checkpoint());
    Pairing byStructure = pairingOf(first, second, pairNodes(ofFirst, ofSecond, Trust::Structure));
    const Agreement rival = agreementOf(ofFirst, ofSecond, byStructure);
    const bool isClearlyBetter =
        rival.balance() > agreement.balance() && 2 * rival.conflicting <= agreement.conflicting;
    return std::move(isClearlyBetter ? byStructure : byNames);
}

} // namespace halfscope
