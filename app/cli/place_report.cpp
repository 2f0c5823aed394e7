#include "app/cli/place_report.h"

#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/cost/copy_causes.h"
#include "core/placement/reasons.h"

namespace halfscope::cli {
namespace {

/// The text names this many of a kind. The JSON has them all.
constexpr std::size_t mostListed = 20;

std::string_view keyOf(Device device, const Target& gpu) {
    return device == Device::Cpu ? "cpu" : gpu.key;
}

std::string listOf(std::vector<std::vector<std::string>> rows) {
    const std::size_t count = rows.size();
    rows.resize(std::min(count, mostListed));
    return formatTable(rows) +
           (count > mostListed ? formatted("  and {} more; --json lists all\n", formatCount(count - mostListed)) : "");
}

std::string addNodes(const PlaceFindings& findings, Json& json) {
    const Model& model = findings.placed.model();
    const Placement& placement = *findings.placed.placement;
    std::vector<std::vector<std::string>> fallbacks;
    json["nodes"] = json["copies"] = Json::array();
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        const Site site = placement.sites[id];
        const std::string reason = explain(placement, id);
        json["nodes"].push_back({{"name", node.name},
                                 {"id", node.id},
                                 {"op", node.op},
                                 {"device", deviceOf(placement, id)},
                                 {"reason", reason},
                                 {"legal", placement.isLegal(id)},
                                 {"fallback", isFallback(site)}});
        if (isFallback(site))
            fallbacks.push_back({"", printable(node.op), node.id + ": " + reason});
    }
    for (const Copy& copy : placement.copies)
        json["copies"].push_back(
            {{"tensor", model.values[copy.value].id}, {"to", copy.isToGpu ? placement.gpu->key : "cpu"}});
    json["target"] = placement.gpu->key;
    json["runtime_version"] = placement.gpu->release.name;
    return formatted("Predicted for the model {}, on ONNX Runtime {} with graph optimization off\n",
                     findings.placed.isPlanned ? "as planned" : "as it is", placement.gpu->release.name) +
           formatTable(
               {{formatted("On {}", placement.gpu->title),
                 formatCount(std::ranges::count_if(placement.sites, isOnGpu))},
                {"Shape work on the CPU", formatCount(std::ranges::count(placement.sites, Site::ShapeWork))},
                {"Copies between them", formatCount(placement.copies.size()) +
                                            (placement.copies.empty() ? "" : " (optimization can change the count)")},
                {"Fallbacks to the CPU", formatCount(fallbacks.size())}}) +
           listOf(fallbacks);
}

std::string addCauses(const PlaceFindings& findings, Json& json) {
    const Model& model = findings.placed.model();
    std::string text;
    json["causes"] = Json::array();
    for (const CopyCause& cause : findCopyCauses(model, *findings.placed.placement, *findings.work)) {
        std::vector<std::string> ids;
        std::ranges::transform(cause.nodes, std::back_inserter(ids), [&](NodeId node) { return model.nodes[node].id; });
        json["causes"].push_back({{"cause", cause.cause},
                                  {"remedy", cause.remedy},
                                  {"copies", cause.copies},
                                  {"bytes", cause.bytes},
                                  {"nodes", ids}});
        if (json["causes"].size() <= mostListed)
            text += formatted("\n{}: {}\n  {}\n", cause.title(), cause.cause, cause.remedy);
    }
    return text;
}

Result<std::string> addEstimate(const PlaceFindings& findings, Json& json) {
    const Work& work = *findings.work;
    const double seconds = Pricing(*findings.placed.placement, work, findings.machine).totalSeconds();
    json["estimate"] = {{"seconds", seconds}, {"basis", work.basis}, {"unsized_tensors", work.unsized}};
    std::string text = formatted("\nEstimated time of one run{}: {}", work.basis.empty() ? "" : " at " + work.basis,
                                 formatSeconds(seconds));
    if (findings.placed.isPlanned) {
        HS_ASSIGN(const Comparison comparison, compareWithExtremes(*findings.placed.plan, *findings.placed.placement,
                                                                   *findings.placed.ranges, work, findings.machine));
        json["estimate"]["all_full_seconds"] = comparison.allFull;
        json["estimate"]["all_half_seconds"] = comparison.allHalf;
        text += formatted("; all float32 {}, all half {}", formatSeconds(comparison.allFull),
                          formatSeconds(comparison.allHalf));
    }
    return text +
           (work.unsized > 0 ? formatted(" (the size of {} is unknown)\n", countOf(work.unsized, "tensor")) : "\n");
}

std::string addMeasurement(const PlaceFindings& findings, const Measurement& measured, Json& json) {
    const Model& model = findings.placed.model();
    const Target& gpu = *measured.gpu;
    for (const NodeId id : model.nodes.ids()) {
        Json& node = json["nodes"][static_cast<std::size_t>(id)];
        node["measured_device"] =
            measured.devices[id] == Device::Automatic ? Json() : Json(keyOf(measured.devices[id], gpu));
        if (!measured.seconds.empty())
            node["measured_seconds"] = measured.seconds[id];
    }
    std::vector<std::string> ids;
    std::vector<std::vector<std::string>> rows;
    for (const NodeId id : measured.differences(*findings.placed.placement))
        rows.push_back(
            {"", formatted("on {}", keyOf(measured.devices[id], gpu)), ids.emplace_back(model.nodes[id].id)});
    json["measured"] = {{"source", findings.measuredBy},
                        {"cuda_nodes", 0},
                        {"webgpu_nodes", 0},
                        {"cpu_nodes", measured.onCpu},
                        {"copies", measured.copies},
                        {"unknown_nodes", measured.strangers},
                        {"differences", ids}};
    json["measured"][formatted("{}_nodes", gpu.key)] = measured.onGpu;
    json["measured"]["times_only"] = measured.givesTimesAlone;
    if (measured.givesTimesAlone)
        return formatted("\nMeasured by {}\nIt ran {} on {}, so only its times were read. They are not compared "
                         "with the prediction for {}, nor fitted to it.\n",
                         findings.measuredBy, countOf(measured.onGpu, "node"), gpu.title,
                         findings.placed.placement->gpu->title);
    std::string text = formatted("\nMeasured by {}\n", findings.measuredBy) +
                       formatTable({{formatted("On {}", gpu.title), formatCount(measured.onGpu)},
                                    {"On the CPU", formatCount(measured.onCpu)},
                                    {"Copies between them", formatCount(measured.copies)},
                                    {"Added or fused by the runtime", formatCount(measured.strangers)},
                                    {"Not as predicted", formatCount(ids.size())}}) +
                       listOf(rows);
    for (const auto& [device, fit] : findings.fits) {
        json["measured"]["fits"][keyOf(device, gpu)] = {{"nodes", fit.nodes},
                                                        {"r2_of_logs", fit.explainedVariance},
                                                        {"median_factor", fit.medianFactor},
                                                        {"weighted_error", fit.weightedError}};
        text += formatted("The estimate's {} rates were fitted to {}\n", keyOf(device, gpu), describe(fit));
    }
    return text;
}

} // namespace

Result<> report(const PlaceFindings& findings, Console& console) {
    Json json;
    std::string text = addNodes(findings, json);
    text += addCauses(findings, json);
    HS_ASSIGN(const std::string estimate, addEstimate(findings, json));
    text += estimate;
    if (findings.measurement)
        text += addMeasurement(findings, *findings.measurement, json);
    console.result(std::move(json), text);
    return {};
}

} // namespace halfscope::cli
