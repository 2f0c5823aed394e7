#include "core/fusion/planned.h"

#include "core/base/staged_file.h"
#include "core/reader/model_file.h"

namespace halfscope {

std::vector<std::string> Planned::sourceIdsOf(const std::vector<NodeId>& nodes) const {
    std::vector<std::string> ids;
    for (const NodeId node : fusion ? fusion->membersOf(nodes) : nodes)
        ids.push_back(sourcePlan().model().nodes[node].id);
    return ids;
}

BlockList Planned::blockListOf(const Plan& variant) const {
    if (!fusion)
        return effectiveBlockList(variant);
    std::vector<NodeId> blocked;
    std::ranges::copy_if(variant.model().nodes.ids(), std::back_inserter(blocked),
                         [&](NodeId node) { return variant.nodes[node].isBlocked(); });
    BlockList list = sourcePlan().options.blockList;
    for (const std::string& id : sourceIdsOf(blocked))
        list[{Target::Node, id}] = Choice::Block;
    return list;
}

Result<Planned> planWithFusions(const SubjectPtr& subject, RangeTable ranges, const PlanOptions& options,
                                const JobContext& job) {
    if (options.fusion.rules.empty()) {
        HS_ASSIGN(const PlanPtr plan, makePlan(subject, ranges, options));
        return Planned{plan, std::move(ranges)};
    }
    HS_ASSIGN(const FusedPtr fused, fuseModel(subject, options.fusion, Release::named(options.release), job));
    HS_ASSIGN(const FusedPlan planned, planFused(fused, ranges, options));
    return Planned{planned.plan, *planned.ranges, planned};
}

Result<> saveScript(const Planned& planned, ScriptFormat format, const std::filesystem::path& target) {
    const Plan& source = planned.sourcePlan();
    HS_TRY(source.model().file->refuseAsOutput(target));
    HS_ASSIGN(const std::string text, format == ScriptFormat::Command
                                          ? commandScript(source, planned.blockListOf(*planned.plan))
                                          : makeScript(source, format));
    return writeWholeFile(target, text);
}

} // namespace halfscope
