#include "core/hierarchy/u_shape.h"

#include "core/ops/op_traits.h"

namespace halfscope {
namespace {

struct Contents {
    std::size_t boxes = 0;
    bool enlarges = false;
};

/// A link that passes a part of the main path. Its ends are places on that path.
struct Skip {
    std::size_t from;
    std::size_t to;
    std::size_t tensors;
};

IdVector<ItemId, Contents> contentsOf(const Model& model, const Outline& outline) {
    IdVector<ItemId, Contents> contents(outline.items.size());
    for (const ItemId id : outline.items.ids() | std::views::drop(1) | std::views::reverse) {
        const Item& item = outline.items[id];
        if (item.node != none<NodeId>)
            contents[id] = {1,
                            isAnyOf(model.nodes[item.node], {"Resize", "Upsample", "ConvTranspose", "DepthToSpace"})};
        contents[item.parent].boxes += contents[id].boxes;
        contents[item.parent].enlarges = contents[item.parent].enlarges || contents[id].enlarges;
    }
    return contents;
}

/// The positions of the children along the path that passes the most boxes.
std::vector<std::uint32_t> mainPathOf(const Item& group, const IdVector<ItemId, Contents>& contents) {
    std::vector<const Link*> links;
    std::ranges::transform(group.links, std::back_inserter(links), [](const Link& link) { return &link; });
    std::ranges::sort(links, {}, &Link::from);
    std::vector<std::size_t> weight(group.children.size());
    std::vector<std::uint32_t> previous(group.children.size(), none<std::uint32_t>);
    for (const Link* link : links) {
        const std::size_t through = weight[link->from] + contents[group.children[link->from]].boxes + 1;
        if (through > weight[link->to]) {
            weight[link->to] = through;
            previous[link->to] = link->from;
        }
    }
    std::vector<std::uint32_t> path;
    for (auto at = static_cast<std::uint32_t>(std::ranges::max_element(weight) - weight.begin());
         at != none<std::uint32_t>; at = previous[at])
        path.push_back(at);
    std::ranges::reverse(path);
    return path;
}

/// The skips that lie one inside the other and carry the most tensors, the outermost first.
std::vector<Skip> nestedSkips(std::vector<Skip> skips) {
    std::ranges::sort(skips, {}, [](const Skip& skip) { return skip.to - skip.from; });
    std::vector<std::size_t> total(skips.size());
    std::vector<std::size_t> inner(skips.size(), skips.size());
    for (std::size_t outer = 0; outer < skips.size(); ++outer) {
        for (std::size_t each = 0; each < outer; ++each) {
            if (skips[each].from > skips[outer].from && skips[each].to < skips[outer].to &&
                total[each] > total[outer]) {
                total[outer] = total[each];
                inner[outer] = each;
            }
        }
        total[outer] += skips[outer].tensors;
    }
    std::vector<Skip> nested;
    for (auto at = static_cast<std::size_t>(std::ranges::max_element(total) - total.begin()); at < skips.size();
         at = inner[at])
        nested.push_back(skips[at]);
    return nested;
}

/// All that follows the bottom climbs, and so does an input that only feeds what climbs.
void assignArms(Outline& outline, const Item& group, std::uint32_t bottom) {
    const auto armAt = [&](std::uint32_t position) -> Arm& { return outline.items[group.children[position]].arm; };
    armAt(bottom) = Arm::Bottom;
    for (std::uint32_t position = bottom; position < group.children.size(); ++position)
        for (const Link& link : group.links)
            if (link.from == position && armAt(position) != Arm::Down)
                armAt(link.to) = Arm::Up;
    for (const Link& feed : group.links) {
        const auto staysDown = [&](const Link& link) {
            return link.to == feed.from || (link.from == feed.from && armAt(link.to) != Arm::Up);
        };
        if (outline.items[group.children[feed.from]].value != none<ValueId> &&
            std::ranges::none_of(group.links, staysDown))
            armAt(feed.from) = Arm::Up;
    }
}

void findUShape(Outline& outline, Item& group, const IdVector<ItemId, Contents>& contents) {
    const std::vector<std::uint32_t> path = mainPathOf(group, contents);
    const auto placeOf = [&](std::uint32_t position) {
        return static_cast<std::size_t>(std::ranges::find(path, position) - path.begin());
    };
    const auto passed = [&](const Skip& skip) {
        Contents sum;
        for (std::size_t place = skip.from + 1; place <= skip.to; ++place) {
            const Contents& each = contents[group.children[path[place]]];
            sum = {sum.boxes + each.boxes, sum.enlarges || each.enlarges};
        }
        return sum;
    };
    std::vector<Skip> skips;
    for (const Link& link : group.links)
        if (const Skip skip{placeOf(link.from), placeOf(link.to), link.values.size()};
            skip.to < path.size() && skip.to > skip.from + 1 && passed(skip).enlarges)
            skips.push_back(skip);
    const std::vector<Skip> nested = nestedSkips(std::move(skips));
    if (nested.size() < 2 || passed(nested.front()).boxes * 3 < contents[rootItem].boxes)
        return;
    for (const Skip& skip : nested)
        group.levels.emplace_back(path[skip.from], path[skip.to]);
    assignArms(outline, group, path[(nested.back().from + nested.back().to) / 2]);
}

} // namespace

void findUShapes(const Model& model, Outline& outline) {
    const IdVector<ItemId, Contents> contents = contentsOf(model, outline);
    for (const ItemId id : outline.items.ids())
        if (Item& item = outline.items[id]; !item.links.empty() && item.repeats == 0 && contents[id].enlarges &&
                                            contents[id].boxes * 3 >= contents[rootItem].boxes)
            findUShape(outline, item, contents);
}

} // namespace halfscope
