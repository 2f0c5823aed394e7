#include "core/hierarchy/clusters.h"

#include "core/base/text.h"
#include "core/ops/op_traits.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

namespace halfscope {
namespace {

/// More than this is hard to read, and slow to lay out.
constexpr std::size_t mostChildren = 120;
constexpr std::size_t usualParts = 16;
constexpr std::size_t smallestPart = 32;

/// Its most telling operators, such as "Conv, Softmax"; or its first and last groups, if it has any.
std::string describe(const Model& model, const Leaves& leaves, const std::vector<Cluster>& members) {
    auto groups = members | std::views::filter(std::not_fn(&Cluster::isLeaf));
    if (!groups.empty())
        return &groups.front() == &groups.back() ? groups.front().label + " …"
                                                 : groups.front().label + " … " + groups.back().label;
    std::map<std::string_view, std::size_t> scores;
    for (const Cluster& member : members) {
        if (const NodeId id = leaves.all[member.leaves.front()].node; id != none<NodeId>) {
            const Node& node = model.nodes[id];
            const bool isPlain = infoOf(node).family == OpFamily::Movement ||
                                 hasAny(node, {Trait::Adds, Trait::Multiplies}) || node.is("Constant");
            scores[node.op] += isPlain ? 1 : members.size();
        }
    }
    std::vector<std::string> ops;
    while (ops.size() < 2 && !scores.empty()) {
        const auto best = std::ranges::max_element(scores, {}, [](const auto& entry) { return entry.second; });
        ops.push_back(printable(best->first));
        scores.erase(best);
    }
    return ops.empty() ? "tensors" : join(ops, ", ");
}

/// For each position, how many earlier siblings are still to be read from there on.
std::vector<int> liveCounts(const SiblingGraph& graph) {
    std::vector<int> live(graph.after.size() + 1);
    for (std::size_t index = 0; index < graph.after.size(); ++index) {
        if (!graph.after[index].empty()) {
            ++live[index + 1];
            --live[std::ranges::max(graph.after[index]) + 1];
        }
    }
    std::partial_sum(live.begin(), live.end(), live.begin());
    return live;
}

std::vector<Cluster> cut(const Model& model, const Leaves& leaves, std::vector<Cluster> members) {
    if (members.size() <= mostChildren)
        return members;
    const std::vector<int> live = liveCounts(connectSiblings(leaves, members));
    const std::size_t usual = std::max(smallestPart, members.size() / usualParts);
    std::vector<Cluster> parts;
    for (std::size_t begin = 0; begin < members.size();) {
        std::size_t end = members.size();
        if (end - begin > usual * 2) {
            const auto cost = [&](std::size_t at) {
                return std::pair(live[at], std::max(at, begin + usual) - std::min(at, begin + usual));
            };
            end = std::ranges::min(std::views::iota(begin + (usual / 2), begin + (usual * 3 / 2)), {}, cost);
        }
        std::vector<Cluster> part(std::make_move_iterator(members.data() + begin),
                                  std::make_move_iterator(members.data() + end));
        std::string label = describe(model, leaves, part);
        parts.push_back(wrap(std::move(label), std::move(part)));
        begin = end;
    }
    return parts;
}

} // namespace

void cutLargeGroups(const Model& model, const Leaves& leaves, Cluster& cluster) {
    if (cluster.children.size() > mostChildren) {
        // Inputs and outputs stay in sight, unless they are a crowd themselves.
        std::map<Item::Kind, std::vector<Cluster>> byKind;
        for (Cluster& child : cluster.children) {
            const Item::Kind kind = child.isLeaf() ? leaves.all[child.leaves.front()].kind : Item::Kind::Node;
            const bool isEnd = cluster.scope == rootScope && (kind == Item::Kind::Input || kind == Item::Kind::Output);
            byKind[isEnd ? kind : Item::Kind::Node].push_back(std::move(child));
        }
        cluster.children.clear();
        for (const Item::Kind kind : {Item::Kind::Input, Item::Kind::Node, Item::Kind::Output}) {
            if (kind != Item::Kind::Node && byKind[kind].size() > usualParts)
                cluster.children.push_back(
                    wrap(kind == Item::Kind::Input ? "inputs" : "outputs", std::move(byKind[kind])));
            else
                std::ranges::move(cut(model, leaves, std::move(byKind[kind])), std::back_inserter(cluster.children));
        }
    }
    for (Cluster& child : cluster.children)
        cutLargeGroups(model, leaves, child);
}

} // namespace halfscope
