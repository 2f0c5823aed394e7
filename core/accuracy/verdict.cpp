#include "core/accuracy/verdict.h"

#include "core/base/saved_json.h"
#include "core/ranges/profile.h"

namespace halfscope {

std::string Verdict::Output::describeFigure() const {
    if (std::isnan(figure) && !mismatch.empty())
        return mismatch;
    // Rounding down, since 100% must mean all.
    return criterion.describe(figure) +
           (topAgreement ? formatted(", same top token {}%", std::floor(*topAgreement * 1000) / 10) : "");
}

double Verdict::excess() const {
    double worst = firstZeroed.empty() ? 0 : infinity;
    for (const Output& output : outputs)
        if (output.isJudged())
            worst = std::max(worst, output.excess);
    return worst;
}

double Verdict::maxError() const {
    if (!firstZeroed.empty())
        return infinity;
    return outputs.empty() ? 0 : std::ranges::max(outputs, {}, &Output::maxError).maxError;
}

std::string Verdict::mismatch() const {
    const auto found = std::ranges::find_if(outputs, [](const Output& output) { return !output.mismatch.empty(); });
    return found == outputs.end() ? "" : found->mismatch;
}

std::string Verdict::describeRun() const {
    return halfscope::describeRun({.device = device,
                                   .runtimeVersion = runtimeVersion,
                                   .samples = samples,
                                   .hasRandomInputs = hasRandomInputs,
                                   .isEmulated = isEmulated}) +
           (ranOnWebGpu() ? "; WebGPU sums in half precision where CUDA does not, so CUDA's errors are usually smaller"
                          : "");
}

std::vector<NodeId> Verdict::worstNodes(std::size_t count) const {
    std::vector<NodeId> worst;
    std::ranges::copy_if(nodes.ids(), std::back_inserter(worst), [&](NodeId node) { return nodes[node].growth > 0; });
    std::ranges::stable_sort(worst, std::greater(), [&](NodeId node) { return nodes[node].growth; });
    worst.resize(std::min(count, worst.size()));
    return worst;
}

Json verdictToJson(const Model& original, const Verdict& verdict) {
    Json outputs = Json::array();
    for (const Verdict::Output& output : verdict.outputs)
        outputs.push_back({{"name", output.name},
                           {"max_error", finiteOrNull(output.maxError)},
                           {"cosine", finiteOrNull(output.cosine)},
                           {"note", output.note},
                           {"mismatch", textOrNull(output.mismatch)},
                           {"measure", keyOf(output.criterion.measure)},
                           {"limit", output.criterion.limit},
                           {"figure", finiteOrNull(output.figure)},
                           {"meets_measure", output.excess <= 1},
                           {"top_agreement", finiteOrNull(output.topAgreement.value_or(Verdict::infinity))},
                           {"noise_floor", finiteOrNull(output.noiseFloor.value_or(Verdict::infinity))},
                           {"chaotic", output.isChaotic()}});
    Json nodes = Json::array();
    for (const NodeId id : verdict.nodes.ids())
        if (const Node& node = original.nodes[id]; verdict.nodes[id].isKnown())
            nodes.push_back({{"name", node.name},
                             {"id", node.id},
                             {"op", node.op},
                             {"error", finiteOrNull(verdict.nodes[id].error)},
                             {"growth", finiteOrNull(verdict.nodes[id].growth)}});
    const NodeId source = verdict.firstNonFiniteInOriginal;
    return {{"max_error", finiteOrNull(verdict.maxError())},
            {"mismatch", textOrNull(verdict.mismatch())},
            {"first_nonfinite", textOrNull(verdict.firstNonFinite)},
            {"first_nonfinite_id", textOrNull(verdict.firstNonFiniteId)},
            {"first_nonfinite_in_original", source == none<NodeId> ? Json() : Json(original.nodes[source].id)},
            {"first_zeroed", textOrNull(verdict.firstZeroed)},
            {"optimized", verdict.optimizedError.has_value()},
            {"optimized_max_error", finiteOrNull(verdict.optimizedError.value_or(Verdict::infinity))},
            {"emulated", verdict.isEmulated},
            {"outputs", outputs},
            {"nodes", nodes},
            {"samples", verdict.samples},
            {"random_inputs", verdict.hasRandomInputs},
            {"device", verdict.device},
            {"runtime_version", verdict.runtimeVersion}};
}

Result<Verdict> verdictFromJson(const Model& original, const Json& json) try {
    const auto number = [](const Json& given, double ifNull) { return given.is_null() ? ifNull : given.get<double>(); };
    const auto text = [&](const char* key) { return json.at(key).is_null() ? "" : json.at(key).get<std::string>(); };
    const auto nodeWith = [&](const std::string& id) {
        return original.nodeById.contains(id) ? original.nodeById.at(id) : none<NodeId>;
    };
    Verdict verdict{{},
                    IdVector<NodeId, Verdict::NodeError>(original.nodes.size()),
                    text("first_nonfinite"),
                    text("first_nonfinite_id"),
                    nodeWith(text("first_nonfinite_in_original")),
                    json.at("samples"),
                    json.at("random_inputs"),
                    json.at("emulated"),
                    text("device"),
                    text("runtime_version"),
                    text("first_zeroed")};
    if (json.at("optimized") == true)
        verdict.optimizedError = number(json.at("optimized_max_error"), Verdict::infinity);
    for (const Json& output : json.at("outputs"))
        verdict.outputs.push_back({output.at("name"), number(output.at("max_error"), Verdict::infinity),
                                   number(output.at("cosine"), std::nan("")), output.at("note"),
                                   output.at("mismatch").is_null() ? "" : output.at("mismatch").get<std::string>()});
    for (const Json& entry : json.at("nodes"))
        if (const NodeId node = nodeWith(entry.at("id")); node != none<NodeId>)
            verdict.nodes[node] = {static_cast<float>(number(entry.at("error"), Verdict::infinity)),
                                   static_cast<float>(number(entry.at("growth"), Verdict::infinity))};
    return verdict;
} catch (const Json::exception&) {
    return fail("the result of the verification cannot be read");
}

std::string formatError(double error, std::string_view mismatch) {
    if (!mismatch.empty())
        return std::string(mismatch);
    return std::isfinite(error) ? formatted("{:.3g}", error) : "not finite";
}

} // namespace halfscope
