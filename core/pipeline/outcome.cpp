#include "core/pipeline/outcome.h"

#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/model/model_file.h"

namespace halfscope {
namespace {

constexpr double nearlyAll = 0.9;

std::string_view describeRiskKind(RiskKind kind) {
    switch (kind) {
    case RiskKind::ExactValue: return "finer steps";
    case RiskKind::Underflow: return "small values";
    case RiskKind::Mask: return "an attention mask";
    case RiskKind::KernelSum: return "overflow in a kernel's sum";
    case RiskKind::Weight: return "weights that do not fit";
    case RiskKind::NotFinite: return "infinities that float32 has too";
    default: return "overflow";
    }
}

std::string_view whyFull(const Plan& plan, const Plan& untuned, NodeId node) {
    if (plan.nodes[node].isBlocked() && !untuned.nodes[node].isBlocked())
        return "the limit, by tuning";
    const auto inherited = plan.inherited.find(node);
    if (inherited != plan.inherited.end() && inherited->second.kind != RiskKind::None)
        return describeRiskKind(inherited->second.kind);
    switch (plan.nodes[node].cause) {
    case Cause::Risk: return describeRiskKind(plan.risks.ofNode[node].kind);
    case Cause::Rule:
    case Cause::Recorded:
    case Cause::Pinned: return "your rules or pins";
    case Cause::Schema:
    case Cause::Kernel: return "lack of a half-precision kernel";
    default: return "passing float32 values on";
    }
}

std::string describeFullNodes(const ModelOutcome& model) {
    std::vector<std::string> parts;
    for (const FullNodes& group : fullNodesOf(model))
        parts.push_back(formatted("{} for {}", countOf(group.count, "node"), group.why));
    if (parts.empty())
        return "nothing";
    return formatted("{:.1f}% of the compute: {}", 100 * model.fullShare, join(parts, "; "));
}

/// The worst output for each measure.
std::vector<std::string> describeErrors(const Verdict& verdict) {
    std::map<Measure, std::vector<const Verdict::Output*>> byMeasure;
    for (const Verdict::Output& output : verdict.outputs)
        byMeasure[output.criterion.measure].push_back(&output);
    std::vector<std::string> lines;
    for (const auto& outputs : std::views::values(byMeasure)) {
        const Verdict::Output& worst = *std::ranges::max(outputs, {}, &Verdict::Output::excess);
        std::string line = printable(worst.name);
        if (outputs.size() > 1)
            line += formatted(" (the worst of {})", outputs.size());
        line += formatted(": {}; the limit is {}", worst.describeFigure(), worst.criterion.describeLimit());
        if (worst.noiseFloor)
            line += "; the noise floor is " + worst.criterion.describe(*worst.noiseFloor);
        lines.push_back(line);
    }
    return lines;
}

Json modelToJson(const ModelOutcome& model) {
    constexpr std::array deliveries{"converted", "copied", "left_out"};
    Json json{{"verdict", keyOf(model.proof)},
              {"reason", model.reason},
              {"delivery", deliveries[static_cast<std::size_t>(model.delivery.kind)]}};
    Json& facts = json["facts"] = Json::array();
    for (const Fact& fact : factsOn(model))
        facts.push_back({{"label", fact.label}, {"text", fact.text}});
    if (model.delivery.kind != Delivery::Kind::Converted)
        return json;
    const Plan& plan = *model.delivery.plan;
    if (model.verdict) {
        json.update(verdictToJson(*model.delivery.source, *model.verdict));
        json["node_errors"] = std::move(json["nodes"]); // `convert` has that key too, for their number.
        json["ok"] = model.verdict->excess() <= 1;
        json["limit"] = model.worstOutput() ? Json(model.worstOutput()->criterion.limit) : Json();
        json["worst_figure"] = model.worstOutput() ? Json(model.worstOutput()->describeFigure()) : Json();
    }
    json.update(planToJson(plan, model.delivery.rescalings, model.files));
    json["project"] = textOrNull(model.projectFile.string());
    json["source_weight_bytes"] = model.delivery.source->file->store().totalBytes();
    json["held_out_groups"] = model.unseenGroups;
    json["held_out_samples"] = model.unseenSamples;
    json["profiled_samples"] = model.delivery.ranges->run.value_or(Profile()).samples;
    json["trials"] = model.trials;
    json["full_share"] = model.fullShare;
    json["speed_up"] = model.speedUp ? Json(*model.speedUp) : Json();
    Json& kept = json["float32"] = Json::array();
    for (const FullNodes& group : fullNodesOf(model))
        kept.push_back({{"why", group.why}, {"nodes", group.count}, {"example", plan.model().nodes[group.example].id}});
    return json;
}

} // namespace

std::string_view keyOf(Proof proof) {
    constexpr std::array<std::string_view, 3> keys{"proven", "unproven", "failed"};
    return keys[static_cast<std::size_t>(proof)];
}

const Verdict::Output* ModelOutcome::worstOutput() const {
    const Verdict::Output* worst = nullptr;
    if (verdict)
        for (const Verdict::Output& output : verdict->outputs)
            if (output.isJudged() && (!worst || output.excess > worst->excess))
                worst = &output;
    return worst;
}

Proof Outcome::proof() const {
    Proof worst = Proof::Proven;
    for (const ModelOutcome& model : models)
        if (model.counts)
            worst = std::max(worst, model.proof);
    return worst;
}

std::string Outcome::reason() const {
    const Proof overall = proof();
    const auto decides = [&](const ModelOutcome& model) { return model.counts && model.proof == overall; };
    const ModelOutcome& first = *std::ranges::find_if(models, decides);
    if (overall == Proof::Proven || models.size() == 1)
        return first.reason;
    return formatted("for {}, {}", printable(first.name), first.reason);
}

ModelOutcome passOver(const Pipeline& pipeline, std::span<const ModelPtr> models, const std::vector<bool>& wasCalled,
                      std::size_t index) {
    const std::string& name = pipeline.members[index].name;
    for (std::size_t other = 0; other < models.size(); ++other)
        if (wasCalled[other] && areAlternatives(pipeline.members[index].path, pipeline.members[other].path))
            return {.name = name,
                    .reason = formatted("the run used {} in its place", printable(pipeline.members[other].name)),
                    .counts = false,
                    .delivery = {.kind = Delivery::Kind::LeftOut, .source = models[index]}};
    // Diffusion pipelines come with these, though a picture from text needs neither.
    const bool isOptional = name == "vae_encoder" || name == "safety_checker";
    return {.name = name,
            .reason = "the run never called it",
            .counts = !isOptional,
            .delivery = {.kind = Delivery::Kind::Copied, .source = models[index]}};
}

std::string ModelOutcome::standing() const {
    switch (delivery.kind) {
    case Delivery::Kind::Copied: return "copied as it is";
    case Delivery::Kind::LeftOut: return "left out";
    case Delivery::Kind::Converted: break;
    }
    return std::string(keyOf(proof));
}

std::vector<FullNodes> fullNodesOf(const ModelOutcome& model) {
    const Plan& plan = *model.delivery.plan;
    std::map<std::string_view, FullNodes> byReason;
    for (const NodeId node : plan.nodes.ids()) {
        const NodePlan& decided = plan.nodes[node];
        if (decided.precision != Precision::Full || decided.isRemoved() || decided.cause == Cause::Constant)
            continue;
        const std::string_view why = whyFull(plan, *model.untuned, node);
        ++byReason.try_emplace(why, FullNodes{.why = std::string(why), .example = node}).first->second.count;
    }
    std::vector<FullNodes> groups;
    std::ranges::copy(std::views::values(byReason), std::back_inserter(groups));
    std::ranges::stable_sort(groups, std::greater(), &FullNodes::count);
    return groups;
}

std::vector<Fact> factsOn(const ModelOutcome& model) {
    std::vector<Fact> facts;
    if (model.proof != Proof::Proven)
        facts.push_back({"Why", model.reason});
    if (model.delivery.kind != Delivery::Kind::Converted)
        return facts;
    if (model.verdict) {
        for (const std::string& line : describeErrors(*model.verdict))
            facts.push_back({"Error", line});
        facts.push_back({"Judged", formatted("{}; {} of them never profiled", model.verdict->describeRun(),
                                             formatCount(model.unseenSamples))});
    }
    facts.push_back(
        {"Size", formatted("{} of weights became {}", formatBytes(model.delivery.source->file->store().totalBytes()),
                           formatBytes(model.delivery.plan->totals.weightBytes))});
    if (const std::vector<Rescaling>& all = model.delivery.rescalings; !all.empty())
        facts.push_back(
            {"Rescaled", all.front().describe() +
                             (all.size() > 1 ? formatted("; and {}", countOf(all.size() - 1, "more group")) : "")});
    facts.push_back({"Float32", describeFullNodes(model)});
    if (model.fullShare >= nearlyAll)
        facts.push_back({"Caution", "nearly all of the compute stays in float32, so the conversion gains little"});
    if (model.delivery.plan->totals.weightBytes > model.delivery.source->file->store().totalBytes())
        facts.push_back({"Caution", "it has grown, since some weights are kept in two forms"});
    if (model.speedUp && model.verdict)
        facts.push_back(
            {"Speed", formatted("{:.2f} times as fast as the original, on {}", *model.speedUp, model.verdict->device)});
    return facts;
}

std::string asSentence(std::string reason) {
    if (!reason.empty())
        reason.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(reason.front())));
    return reason;
}

std::vector<std::string> closingLinesOf(const Outcome& outcome) {
    std::vector<std::string> lines = outcome.remarks;
    if (outcome.output.empty())
        return lines;
    if (outcome.files.empty())
        lines.emplace_back("Nothing was written. --force writes a result that has failed.");
    else
        lines.push_back(formatted("Wrote {} ({}).", outcome.output.string(), countOf(outcome.files.size(), "file")));
    return lines;
}

std::vector<std::string> textsOf(std::span<const std::filesystem::path> paths) {
    std::vector<std::string> texts;
    std::ranges::transform(paths, std::back_inserter(texts), [](const auto& path) { return path.string(); });
    return texts;
}

Json planToJson(const Plan& plan, std::span<const Rescaling> rescalings, std::span<const std::filesystem::path> files) {
    Json rescaled = Json::array();
    for (const Rescaling& each : rescalings)
        rescaled.push_back(
            {{"largest", each.largest}, {"peak", each.peak}, {"exponent", each.exponent}, {"tensors", each.tensors}});
    const PlanTotals& totals = plan.totals;
    return {{"casts", totals.casts},
            {"casts_added", totals.addedCasts},
            {"casts_removed", totals.removedCasts},
            {"half_nodes", totals.halfNodes},
            {"full_nodes", totals.fullNodes},
            {"blocked_nodes", totals.blockedNodes},
            {"weight_bytes", totals.weightBytes},
            {"nodes", plan.model().nodes.size()},
            {"rescaled", rescaled},
            {"release", plan.target->release.name},
            {"target", plan.target->key},
            {"files", textsOf(files)}};
}

Json outcomeToJson(const Outcome& outcome) {
    Json json{{"verdict", keyOf(outcome.proof())}, {"reason", outcome.reason()}, {"files", textsOf(outcome.files)},
              {"remarks", outcome.remarks},        {"models", Json::object()},   {"not_converted", Json::object()}};
    for (const ModelOutcome& model : outcome.models)
        json[model.counts ? "models" : "not_converted"][model.name] = modelToJson(model);
    return json;
}

} // namespace halfscope
