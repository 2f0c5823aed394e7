#include "core/hierarchy/clusters.h"

#include <algorithm>
#include <functional>

namespace halfscope {
namespace {

constexpr std::size_t fewestRepeats = 3;

/// "layers" for "layers.12" and "layers_3".
std::string_view stemOf(const Cluster& cluster) {
    const std::string_view label = cluster.label;
    return label.substr(0, label.find_last_not_of("0123456789._") + 1);
}

/// Exporters merge equal nodes into their first user, so like blocks differ in a few.
bool areAlike(const Model& model, const Leaves& leaves, const Cluster& first, const Cluster& second) {
    constexpr std::size_t differingOneIn = 10;
    if (first.isLeaf() || second.isLeaf() || stemOf(first) != stemOf(second))
        return false;
    std::unordered_map<std::string_view, int> balance;
    for (const auto& [cluster, weight] : {std::pair(&first, 1), std::pair(&second, -1)})
        for (const LeafId leaf : cluster->leaves)
            if (const NodeId node = leaves.all[leaf].node; node != none<NodeId>)
                balance[model.nodes[node].op] += weight;
    std::size_t differing = 0;
    for (const int count : balance | std::views::values)
        differing += std::abs(count);
    return differing * differingOneIn <= first.leaves.size() + second.leaves.size();
}

/// Whether `next` can follow `last` in a stack that starts at `first`, with no skip connection hidden by it.
bool continuesChain(const SiblingGraph& graph, std::uint32_t first, std::uint32_t last, std::uint32_t next) {
    const auto isKnownSource = [&](std::uint32_t source) {
        return source == last || std::ranges::count(graph.before[first], source) > 0;
    };
    return graph.after[last] == std::vector{next} && std::ranges::all_of(graph.before[next], isKnownSource);
}

} // namespace

void stackRepeats(const Model& model, const Leaves& leaves, Cluster& cluster) {
    std::vector<Cluster>& children = cluster.children;
    for (Cluster& child : children)
        stackRepeats(model, leaves, child);
    if (static_cast<std::size_t>(std::ranges::count_if(children, std::not_fn(&Cluster::isLeaf))) < fewestRepeats)
        return;
    const SiblingGraph graph = connectSiblings(leaves, children);
    std::vector<std::vector<std::uint32_t>> chains(children.size());
    std::vector<bool> isTaken(children.size());
    for (std::uint32_t first = 0; first < children.size(); ++first) {
        if (isTaken[first])
            continue;
        std::vector<std::uint32_t> chain{first};
        while (graph.after[chain.back()].size() == 1) {
            const std::uint32_t next = graph.after[chain.back()].front();
            if (isTaken[next] || !continuesChain(graph, first, chain.back(), next) ||
                !areAlike(model, leaves, children[chain.back()], children[next]))
                break;
            chain.push_back(next);
        }
        chain.resize(chain.size() < fewestRepeats ? 1 : chain.size());
        for (const std::uint32_t member : chain)
            isTaken[member] = true;
        chains[first] = std::move(chain);
    }

    std::vector<Cluster> stacked;
    for (const std::vector<std::uint32_t>& chain :
         chains | std::views::filter([](const auto& each) { return !each.empty(); })) {
        const std::string stem(stemOf(children[chain.front()]));
        std::vector<Cluster> members;
        std::ranges::transform(chain, std::back_inserter(members),
                               [&](std::uint32_t index) { return std::move(children[index]); });
        if (chain.size() == children.size()) {
            stacked = std::move(members);
            cluster.repeats = chain.size();
        } else if (chain.size() == 1) {
            stacked.push_back(std::move(members.front()));
        } else {
            stacked.emplace_back(wrap(stem.empty() ? "blocks" : stem, std::move(members))).repeats = chain.size();
        }
    }
    children = std::move(stacked);
}

} // namespace halfscope
