#include "ui/graph/marks.h"

namespace halfscope::ui {
namespace {

void add(ItemMark& total, const ItemMark& part) {
    if (!part.swatch)
        return;
    if (!total.swatch || part.swatch < total.swatch)
        total = part;
    else if (part.swatch == total.swatch)
        total.count += part.count;
}

} // namespace

ItemMarks gatherMarks(const Marks& marks, const Outline& outline) {
    ItemMarks gathered(outline.items.size());
    if (marks.ofNode.size() != outline.itemOf.size())
        return gathered;
    for (const NodeId node : marks.ofNode.ids())
        if (const std::optional<std::uint8_t> index = marks.ofNode[node])
            add(gathered[outline.itemOf[node]], {&marks.legend.at(*index), 1});
    for (const ItemId item : outline.items.ids() | std::views::drop(1) | std::views::reverse)
        add(gathered[outline.items[item].parent], gathered[item]);
    return gathered;
}

} // namespace halfscope::ui
