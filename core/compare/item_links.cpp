#include "core/compare/item_links.h"

namespace halfscope {
namespace {

IdVector<NodeId, NodeId> findStandIns(const Model& model, const Partners& partners, const Model& other) {
    IdVector<NodeId, NodeId> standIns = partners.nodes;
    for (const NodeId node : model.nodes.ids() | std::views::reverse) {
        for (const ValueId output : present(model.nodes[node].outputs)) {
            if (standIns[node] == none<NodeId> && partners.has(output))
                standIns[node] = other.values[partners.values[output]].producer;
            if (standIns[node] == none<NodeId> && !model.values[output].uses.empty())
                standIns[node] = standIns[model.values[output].uses.front().node];
        }
    }
    return standIns;
}

/// The box of an input, an output or a weight: that of the same kind with the partner's value, or else its label.
void linkValues(const Outline& outline, const Partners& partners, const Outline& other, ItemLinks& links) {
    std::map<std::pair<Item::Kind, ValueId>, ItemId> byValue;
    std::map<std::pair<Item::Kind, std::string_view>, ItemId> byLabel;
    for (const ItemId id : other.items.ids()) {
        if (const Item& item = other.items[id]; item.value != none<ValueId>) {
            byValue.emplace(std::pair(item.kind, item.value), id);
            byLabel.emplace(std::pair<Item::Kind, std::string_view>(item.kind, item.label), id);
        }
    }
    for (const ItemId id : outline.items.ids()) {
        const Item& item = outline.items[id];
        if (item.value == none<ValueId>)
            continue;
        if (const auto partner = byValue.find({item.kind, partners.values[item.value]}); partner != byValue.end())
            links.items[id] = partner->second;
        else if (const auto namesake = byLabel.find({item.kind, item.label}); namesake != byLabel.end())
            links.items[id] = namesake->second;
    }
}

/// Each linked leaf votes for every box that holds its link.
void linkGroups(const Outline& outline, const Outline& other, ItemLinks& links) {
    IdVector<ItemId, std::unordered_map<ItemId, std::uint32_t>> votes(outline.items.size());
    IdVector<ItemId, std::uint32_t> received(other.items.size());
    for (const ItemId id : outline.items.ids()) {
        for (ItemId box = links.items[id]; box != none<ItemId>; box = other.items[box].parent) {
            ++votes[outline.items[id].parent][box];
            ++received[box];
        }
    }
    for (const ItemId id : outline.items.ids() | std::views::drop(1) | std::views::reverse) {
        const Item& group = outline.items[id];
        const std::unordered_map<ItemId, std::uint32_t> cast = std::move(votes[id]);
        if (cast.empty())
            continue;
        const auto fit = [&](const std::pair<const ItemId, std::uint32_t>& vote) {
            const Item& box = other.items[vote.first];
            const double overlap =
                static_cast<double>(vote.second) / (cast.at(rootItem) + received[vote.first] - vote.second);
            return std::tuple(overlap, box.label == group.label, -std::abs(box.depth - group.depth), vote.first);
        };
        links.items[id] = std::ranges::max_element(cast, {}, fit)->first;
        for (const auto& [box, count] : cast)
            votes[group.parent][box] += count;
    }
    links.items[rootItem] = rootItem;
}

} // namespace

ItemLinks linkItems(const Model& model, const Outline& outline, const Partners& partners, const Model& other,
                    const Outline& otherOutline) {
    ItemLinks links{.nodes = findStandIns(model, partners, other),
                    .items = IdVector<ItemId, ItemId>(outline.items.size(), none<ItemId>)};
    for (const ItemId id : outline.items.ids())
        if (const Item& item = outline.items[id];
            !item.isGroup() && item.node != none<NodeId> && links.nodes[item.node] != none<NodeId>)
            links.items[id] = otherOutline.itemOf[links.nodes[item.node]];
    linkValues(outline, partners, otherOutline, links);
    linkGroups(outline, otherOutline, links);
    return links;
}

} // namespace halfscope
