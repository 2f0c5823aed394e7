#include "core/pipeline/member_plans.h"

#include "core/inputs/sample_folders.h"
#include "core/interchange/file_kinds.h"
#include "core/ranges/weight_identity.h"

#include <re2/re2.h>

namespace halfscope {
namespace {

std::vector<ValueId> endsOf(const Model& model) {
    std::vector<ValueId> ends = model.graphs[mainGraph].inputs;
    std::ranges::copy(model.graphs[mainGraph].outputs, std::back_inserter(ends));
    return ends;
}

/// The same for an output and the input that it is handed to, as exporters name them.
std::string linkOf(const Value& end) {
    static const RE2 cache("^(?:past_key_values|present_key_values|past|present)[._]?");
    static const RE2 hidden(R"(last_hidden_state|encoder_hidden_states|hidden_states\.\d+|encoder_outputs)");
    std::string name(end.name);
    RE2::Replace(&name, cache, "cache:");
    return RE2::FullMatch(name, hidden) ? "hidden:" : name;
}

struct Link {
    std::size_t ends = 0;
    bool isWantedHalf = false;
    bool mustStay = false;
};

std::map<std::string, Link> findLinks(std::span<const ConversionPtr> conversions, std::span<const ModelPtr> copies) {
    std::map<std::string, Link> links;
    for (const ConversionPtr& conversion : conversions) {
        const Plan& plan = *conversion->plan;
        for (const ValueId id : endsOf(plan.model())) {
            const Value& end = plan.model().values[id];
            const auto chosen = plan.options.convertsEnd.find(end.id);
            const bool isChosen = chosen != plan.options.convertsEnd.end();
            Link& link = links[linkOf(end)];
            ++link.ends;
            link.isWantedHalf |= plan.atBoundary(mainGraph, id) != plan.inSource(id);
            link.mustStay |= isChosen ? !chosen->second : plan.needsFullEnd(id);
        }
    }
    for (const ModelPtr& model : copies)
        for (const ValueId id : endsOf(*model))
            if (const auto link = links.find(linkOf(model->values[id])); link != links.end())
                link->second = {.ends = link->second.ends + 1, .mustStay = true};
    return links;
}

} // namespace

Result<ConversionPtr> convertMember(const Source& source, const Project& project, const JobContext& job) {
    Project fitted = project;
    fitted.options.blockList.clear();
    HS_ASSIGN(const ConversionPtr bare, convert(source, fitted, nullptr, job));
    const auto idleIn = [&](const Plan& plan) {
        return idleRulesOf(plan.model(), plan.subject->scopes, project.options.blockList);
    };
    const std::set<Rule> idleInResult = idleIn(*bare->plan);
    fitted = project;
    for (const Rule& rule : idleIn(*bare->sourcePlan))
        if (idleInResult.contains(rule))
            fitted.options.blockList.erase(rule);
    return fitted.options.blockList.empty() ? bare : convert(source, fitted, bare.get(), job);
}

std::vector<ModelPtr> sourcesOf(std::span<const ConversionPtr> conversions) {
    std::vector<ModelPtr> models;
    for (const ConversionPtr& conversion : conversions)
        models.push_back(conversion->source->model);
    return models;
}

Result<std::filesystem::path> findProfileFor(const Model& model, const std::filesystem::path& folder,
                                             const JobContext& job) {
    HS_ASSIGN(const auto entries, entriesOf(folder));
    for (const std::filesystem::path& path : entries) {
        if (kindOf(path) != FileKind::Profile)
            continue;
        HS_ASSIGN(const Profile profile, loadProfile(path));
        if (profile.fingerprint != model.fingerprint)
            continue;
        // Two members may have one graph.
        HS_ASSIGN(const bool hasItsWeights, hasProfiledWeights(model, profile, job));
        if (hasItsWeights)
            return path;
    }
    return std::filesystem::path();
}

bool applyEndChoice(const EndChoice& choice, const Model& model, PlanOptions& options) {
    const RE2 pattern(choice.pattern, RE2::Quiet);
    std::vector<std::string> ids;
    for (const ValueId end : endsOf(model)) {
        const std::string& id = model.values[end].id;
        if (id == choice.pattern) {
            ids = {id};
            break;
        }
        if (pattern.ok() && RE2::PartialMatch(id, pattern))
            ids.push_back(id);
    }
    for (const std::string& id : ids)
        options.convertsEnd[id] = choice.converts;
    return !ids.empty();
}

Result<std::vector<ConversionPtr>> agreeOnEnds(std::span<const ConversionPtr> conversions,
                                               std::span<const ModelPtr> copies, const JobContext& job) {
    const std::map<std::string, Link> links = findLinks(conversions, copies);
    std::vector<ConversionPtr> agreed;
    for (const ConversionPtr& conversion : conversions) {
        const Model& model = conversion->plan->model();
        Project project = conversion->project;
        for (const ValueId id : endsOf(model)) {
            const Value& end = model.values[id];
            if (const Link& link = links.at(linkOf(end)); link.ends > 1 && isFloat(end.type.element))
                project.options.convertsEnd[end.id] = link.isWantedHalf && !link.mustStay;
        }
        HS_ASSIGN(agreed.emplace_back(), convert(conversion->input(), project, conversion.get(), job));
    }
    return agreed;
}

} // namespace halfscope
