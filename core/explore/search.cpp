#include "core/explore/search.h"

#include <re2/re2.h>

#include <algorithm>

namespace halfscope {

Result<std::vector<NodeId>> search(const Plan& plan, const Placement& placement, const Query& query) {
    RE2::Options options(RE2::Quiet);
    options.set_literal(!query.isRegex);
    options.set_case_sensitive(false);
    const RE2 pattern(query.text, options);
    if (!pattern.ok())
        return fail("not a valid regular expression: {}", pattern.error());

    const Model& model = plan.model();
    const auto matches = [&](std::string_view text) { return RE2::PartialMatch(text, pattern); };
    // A tensor between two nodes is found at its producer; an input or weight, at its consumers.
    const auto hasTensor = [&](const Node& node) {
        return std::ranges::any_of(present(node.outputs),
                                   [&](ValueId output) { return matches(model.values[output].id); }) ||
               std::ranges::any_of(present(node.inputs), [&](ValueId input) {
                   return model.values[input].producer == none<NodeId> && matches(model.values[input].id);
               });
    };
    std::vector<NodeId> found;
    std::vector<NodeId> byTensor;
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        if ((query.filter == SearchFilter::AtRisk && plan.risks.ofNode[id].kind == RiskKind::None) ||
            (query.filter == SearchFilter::Blocked && !plan.nodes[id].isBlocked()) ||
            (query.filter == SearchFilter::OnCpu && !isOnCpu(placement.sites[id])))
            continue;
        if (matches(node.id) || matches(node.op))
            found.push_back(id);
        else if (hasTensor(node))
            byTensor.push_back(id);
    }
    found.insert(found.end(), byTensor.begin(), byTensor.end());
    return found;
}

} // namespace halfscope
