#include "ui/graph/opening.h"

namespace halfscope::ui {
namespace {

ItemId heaviestIn(const Item& group, const OutlineFacts& facts) {
    return std::ranges::max(group.children, {}, [&](ItemId child) { return facts[child].nodes; });
}

} // namespace

Expansion openingExpansion(const Outline& outline, const OutlineFacts& facts) {
    constexpr double mostOfTheGroup = 0.7;
    constexpr std::ptrdiff_t fewItems = 10;
    Expansion expansion(outline.items.size());
    std::ptrdiff_t shown = 0;
    for (ItemId id = rootItem; !outline.items[id].children.empty();) {
        const Item& group = outline.items[id];
        expansion[id] = true;
        shown += std::ranges::count_if(group.children, [&](ItemId child) { return facts[child].nodes > 0; });
        const ItemId heaviest = heaviestIn(group, facts);
        // The branches of an If are alternatives, so one of them tells the whole story.
        const bool isBranch =
            std::ranges::any_of(group.children, [&](ItemId child) { return outline.items[child].label == "If"; }) &&
            facts[heaviest].nodes * 3 > facts[rootItem].nodes;
        if (shown > fewItems || !group.levels.empty() || outline.items[heaviest].isStack() ||
            (!isBranch && facts[heaviest].nodes < mostOfTheGroup * facts[id].nodes))
            break;
        id = heaviest;
    }
    return expansion;
}

QRectF heartOf(const Scene& scene, const OutlineFacts& facts) {
    ItemId id = rootItem;
    while (scene.isOpen(id) && !scene.outline->items[id].children.empty()) {
        const Item& group = scene.outline->items[id];
        QRectF arms;
        for (const auto& [down, up] : group.levels)
            arms |= scene.boxes[group.children[down]].rect | scene.boxes[group.children[up]].rect;
        if (!arms.isNull())
            return arms;
        id = heaviestIn(group, facts);
    }
    return scene.boxes[id].rect;
}

} // namespace halfscope::ui
