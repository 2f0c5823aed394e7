#include "ui/findings/reveal.h"

#include "core/findings/depth_profile.h"

namespace halfscope::ui {

void revealSourceNode(Document& document, NodeId node) {
    const Analysis& analysis = document.analysis();
    if (node == none<NodeId>)
        return;
    if (!analysis.view.showsFused)
        return document.selection().selectNodes({node});
    // Where the clean-up has left nothing of it, the next node stands in.
    const IdVector<NodeId, std::vector<NodeId>> successors = successorsOf(*analysis.conversion);
    for (const NodeId later : successors.ids() | std::views::drop(static_cast<std::size_t>(node)))
        if (!successors[later].empty())
            return document.selection().selectNodes({successors[later].back()});
}

} // namespace halfscope::ui
