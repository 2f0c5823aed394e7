#include "core/hierarchy/clusters.h"

#include "core/base/text.h"

namespace halfscope {
namespace {

/// What a leaf's work ends in.
struct Purpose {
    bool isMain = false; ///< Some of it reaches an output or a cache along lines.
    std::vector<std::string> stubs;
};

using Purposes = IdVector<LeafId, Purpose>;

Purposes findPurposes(const Leaves& leaves) {
    Purposes purposes(leaves.all.size());
    for (const LeafId id : leaves.all.ids() | std::views::reverse) {
        Purpose& own = purposes[id];
        own.isMain = own.isMain || leaves.all[id].kind == Item::Kind::Output;
        sortUnique(own.stubs);
        for (const LeafEdge& edge : leaves.all[id].inputs) {
            Purpose& earlier = purposes[edge.from];
            if (edge.isStub && leaves.stubNames.at(edge.value) != Leaves::cacheName)
                earlier.stubs.push_back(leaves.stubNames.at(edge.value));
            else if (edge.isStub || own.isMain)
                earlier.isMain = true;
            else
                earlier.stubs.insert(earlier.stubs.end(), own.stubs.begin(), own.stubs.end());
        }
    }
    return purposes;
}

std::string labelOfSide(const Purposes& purposes, const Cluster& side) {
    constexpr std::size_t mostNames = 2;
    constexpr std::size_t longestLabel = 24;
    std::vector<std::string> names;
    for (const LeafId leaf : side.leaves)
        names.insert(names.end(), purposes[leaf].stubs.begin(), purposes[leaf].stubs.end());
    sortUnique(names);
    if (names.empty())
        return "side work";
    const std::string label = join(names, " and ");
    const bool isTaken = std::ranges::count(side.children, label, &Cluster::label) > 0;
    return names.size() > mostNames || label.size() > longestLabel || isTaken ? "conditioning" : label;
}

void foldSideOf(const Leaves& leaves, const Purposes& purposes, Cluster& group) {
    std::vector<Cluster>& children = group.children;
    const auto isSideWork = [&](const Cluster& child) {
        return std::ranges::all_of(child.leaves, [&](LeafId leaf) {
            return !purposes[leaf].isMain && leaves.all[leaf].kind != Item::Kind::Input;
        });
    };
    std::vector<bool> isSide;
    for (Cluster& child : children) {
        isSide.push_back(isSideWork(child));
        if (!isSide.back() && !child.isLeaf())
            foldSideOf(leaves, purposes, child);
    }
    if (std::ranges::count(isSide, true) < 2)
        return;
    // No line may lead out of the side group to a sibling, or the two could form a cycle.
    const SiblingGraph graph = connectSiblings(leaves, children);
    std::size_t sideLeaves = 0;
    for (std::size_t index = children.size(); index-- > 0;) {
        isSide[index] =
            isSide[index] && std::ranges::all_of(graph.after[index], [&](auto next) { return isSide[next]; });
        sideLeaves += isSide[index] ? children[index].leaves.size() : 0;
    }
    if (std::ranges::count(isSide, true) < 2 || sideLeaves * 2 > group.leaves.size())
        return;
    std::vector<Cluster> kept;
    std::vector<Cluster> side;
    std::ptrdiff_t place = 0;
    for (std::size_t index = 0; index < children.size(); ++index) {
        place = isSide[index] ? std::ssize(kept) : place;
        (isSide[index] ? side : kept).push_back(std::move(children[index]));
    }
    Cluster folded = wrap("", std::move(side));
    folded.label = labelOfSide(purposes, folded);
    kept.insert(kept.begin() + place, std::move(folded));
    children = std::move(kept);
}

} // namespace

void foldSideWork(const Leaves& leaves, Cluster& root) {
    if (!leaves.stubNames.empty())
        foldSideOf(leaves, findPurposes(leaves), root);
}

} // namespace halfscope
