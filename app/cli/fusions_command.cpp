#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"

namespace halfscope::cli {
namespace {

constexpr std::size_t mostListed = 20;

std::string addRules(const Conversion& conversion, Json& json) {
    const FusionFindings& findings = conversion.result->findings;
    std::vector<std::vector<std::string>> rows{{"RULE", "MATCHES", "NEAR MISSES", "WHAT IT FUSES"}};
    for (const FusionRule& rule : fusionRules()) {
        if (!rule.isListed() || !rule.serves(*conversion.plan->target) ||
            !conversion.project.fusion.rules.contains(std::string(rule.name)))
            continue;
        const auto matches = std::ranges::count(findings.matches, &rule, &FusionMatch::rule);
        const auto misses = std::ranges::count(findings.nearMisses, &rule, &NearMiss::rule);
        // With no profile, most risks are unknown.
        const Conversion::Effect effect =
            conversion.source->ranges->run ? conversion.effectOf(&rule) : Conversion::Effect();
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

class FusionsCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        m_plan.addModel(flags);
        m_plan.addFusionFlags(flags, "all");
        m_plan.addProfile(flags);
    }

    Result<> run(Console& console) override {
        HS_ASSIGN(const ConversionPtr conversion, m_plan.load(PlanFlags::Weights::Leave, console));
        const Model& model = *conversion->source->model;
        const FusionFindings& findings = conversion->result->findings;
        Json json{{"rules", Json::array()}, {"matches", Json::array()}, {"near_misses", Json::array()}};
        for (const FusionMatch& match : findings.matches) {
            std::vector<std::string_view> ids;
            ids.reserve(match.nodes.size());
            for (const NodeId node : match.nodes)
                ids.push_back(model.nodes[node].id);
            if (match.state == FusionMatch::State::Applied)
                json["matches"].push_back(
                    {{"rule", match.rule->name}, {"id", match.id}, {"op", match.op}, {"nodes", ids}});
        }
        std::string text = addRules(*conversion, json);
        text += addNearMisses(model, findings, json);
        console.result(std::move(json), text);
        return {};
    }

private:
    PlanFlags m_plan;
};

} // namespace

CommandPtr makeFusionsCommand() {
    return std::make_unique<FusionsCommand>();
}

} // namespace halfscope::cli
