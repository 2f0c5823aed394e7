#include "app/cli/commands.h"
#include "app/cli/loading.h"
#include "core/base/text.h"
#include "core/reader/load_model.h"

namespace halfscope::cli {
namespace {

constexpr std::size_t mostListed = 20;

std::string addRules(const FusionFindings& findings, const std::optional<FusedPlan>& planned,
                     const FusionOptions& options, Json& json) {
    std::vector<std::vector<std::string>> rows{{"RULE", "MATCHES", "NEAR MISSES", "WHAT IT FUSES"}};
    for (const FusionRule& rule : fusionRules()) {
        if (!rule.isListed() || !rule.serves(options.target) || !options.rules.contains(std::string(rule.name)))
            continue;
        const auto matches = std::ranges::count(findings.matches, &rule, &FusionMatch::rule);
        const auto misses = std::ranges::count(findings.nearMisses, &rule, &NearMiss::rule);
        const FusedPlan::Effect effect = planned ? planned->effectOf(&rule) : FusedPlan::Effect();
        const std::string words = describe(effect);
        json["rules"].push_back({{"name", rule.name},
                                 {"matches", matches},
                                 {"near_misses", misses},
                                 {"frees", effect.freed},
                                 {"blocks", effect.blocked}});
        rows.push_back({std::string(rule.name), formatCount(matches), formatCount(misses),
                        std::string(rule.summary) + (words.empty() ? "" : "; " + words)});
    }
    return formatTable(rows);
}

std::string addNearMisses(const Model& model, const FusionFindings& findings, Json& json) {
    // A model repeats its blocks, and so its misses.
    std::map<std::string, std::pair<std::string, std::size_t>> alike;
    for (const NearMiss& miss : findings.nearMisses) {
        const Node& node = model.nodes[miss.node];
        json["near_misses"].push_back({{"rule", miss.rule->name},
                                       {"node", node.id},
                                       {"name", node.name},
                                       {"id", node.id},
                                       {"reason", miss.reason}});
        ++alike.try_emplace(formatted("{}: {}", miss.rule->name, miss.reason), node.id, 0).first->second.second;
    }
    std::string text = alike.empty() ? "" : "\nNear misses\n";
    for (const auto& [reason, places] : alike | std::views::take(mostListed))
        text += formatted("  {}\n    at {}{}\n", reason, places.first,
                          places.second > 1 ? formatted(" and {} more", formatCount(places.second - 1)) : "");
    return text + (alike.size() > mostListed ? "  --json lists the rest\n" : "");
}

} // namespace

Result<> runFusions(const Arguments& arguments, Console& console) {
    HS_ASSIGN(const SubjectPtr subject, loadSubject(arguments.model, console.job()));
    const Model& model = *subject->model;
    const FusionOptions& options = arguments.plan.fusion;
    HS_TRY(requireSound(model));
    console.warn(model.notices);
    HS_ASSIGN(const RangeTable ranges, loadRanges(model, arguments, console));
    std::optional<FusedPlan> planned;
    if (arguments.profile) {
        HS_ASSIGN(planned, planWithFusions(subject, ranges, arguments.plan, console.job()).map([](const Planned& each) {
            return each.fusion;
        }));
    }
    if (planned)
        console.warn(fusionWarnings(*planned));
    HS_ASSIGN(const FusionFindings findings,
              planned ? planned->fused->findings
                      : findFusions(model, options, Release::named(arguments.plan.release), console.job()));

    Json json{{"rules", Json::array()}, {"matches", Json::array()}, {"near_misses", Json::array()}};
    for (const FusionMatch& match : findings.matches) {
        std::vector<std::string_view> ids;
        ids.reserve(match.nodes.size());
        for (const NodeId node : match.nodes)
            ids.push_back(model.nodes[node].id);
        if (match.state == FusionMatch::State::Applied)
            json["matches"].push_back({{"rule", match.rule->name}, {"id", match.id}, {"op", match.op}, {"nodes", ids}});
    }
    std::string text = addRules(findings, planned, options, json);
    text += addNearMisses(model, findings, json);
    console.result(std::move(json), text);
    return {};
}

} // namespace halfscope::cli
