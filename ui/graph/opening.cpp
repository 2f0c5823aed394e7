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

bool openGroup(const Outline& outline, ItemId group, Expansion& expansion) {
    if (group == rootItem || expansion[group])
        return false;
    if (const ItemId parent = outline.items[group].parent; outline.items[parent].isStack() && !expansion[parent])
        for (const ItemId layer : outline.items[parent].children)
            expansion[layer] = false;
    expansion[group] = true;
    return true;
}

bool openPathTo(const Outline& outline, ItemId item, Expansion& expansion) {
    bool isChanged = false;
    for (ItemId id = outline.items[item].parent; id != rootItem && id != none<ItemId>; id = outline.items[id].parent) {
        // A stack shows its layers without opening, unless it is a layer itself.
        const Item& group = outline.items[id];
        if (!group.isStack() || outline.items[group.parent].isStack())
            isChanged = openGroup(outline, id, expansion) || isChanged;
    }
    return isChanged;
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
