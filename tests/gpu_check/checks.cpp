#include "tests/gpu_check/checks.h"

#include "core/base/text.h"
#include "core/ranges/profile.h"

namespace halfscope::gpu_check {
namespace {

constexpr double rangeLimit = 0.01;

/// Runs halfscope-cli on a device. Figures from any other would pass for the GPU's, so they are refused.
Result<Json> cliOn(Workbench& bench, const std::string& device, Words arguments) {
    arguments.insert(arguments.end(), {"--device", device});
    HS_ASSIGN(Json result, bench.cli(arguments));
    if (const std::string used = result.at("device"); !used.starts_with(device))
        return fail("{} ran on {}, not on {}", arguments.front(), used, device);
    if (result.value("emulated", false))
        return fail("{} was emulated", arguments.front());
    for (const Json& warning : result.at("warnings"))
        bench.keepWarning(warning);
    return result;
}

/// How far the extremes are from the CPU's, over the CPU's peak. Infinite if the two did not count the same.
double differenceOf(const Range& onCpu, const Range& onDevice) {
    if (onCpu.count != onDevice.count || onCpu.nan != onDevice.nan || onCpu.inf != onDevice.inf)
        return Range::infinity;
    if (!onCpu.hasFinite())
        return 0;
    const double gap = std::max(std::abs(double{onCpu.min} - onDevice.min), std::abs(double{onCpu.max} - onDevice.max));
    return gap == 0 ? 0 : gap / onCpu.peak();
}

Result<double> profileSeconds(Workbench& bench, const std::string& model, const std::string& device, int samples) {
    HS_ASSIGN(const std::string source, bench.original(model));
    Words arguments{"profile", source, "-o", bench.fileOf(model, "timed.profile")};
    for (int sample = 0; sample < samples; ++sample)
        arguments.insert(arguments.end(), {"--inputs", bench.fileOf(model, "timed.npz")});
    HS_ASSIGN(const Json result, cliOn(bench, device, arguments));
    if (result.at("samples") != samples)
        return fail("profile ran {} samples of {}", dumpJson(result.at("samples")), samples);
    return result.at("run_seconds").get<double>();
}

/// The median time of each file, with the runtime's default optimizations.
Result<std::vector<double>> plainSeconds(Workbench& bench, const std::string& model, const std::string& device,
                                         const Words& files, int runs) {
    Words arguments{"time"};
    arguments.insert(arguments.end(), files.begin(), files.end());
    arguments.insert(arguments.end(), {"--inputs", bench.fileOf(model, "timed.npz"), "--runs", std::to_string(runs),
                                       "--optimization", "all"});
    HS_ASSIGN(const Json result, cliOn(bench, device, arguments));
    std::vector<double> seconds;
    seconds.reserve(files.size());
    for (std::size_t index = 0; index < files.size(); ++index)
        seconds.push_back(result.at("models").at(index).at("median_seconds"));
    return seconds;
}

} // namespace

Result<Findings> runKernelProgram(Workbench& bench, const std::string& name) {
    constexpr int foundFault = 1;
    constexpr int foundNoDevice = 77;
    HS_ASSIGN(const Finished finished, bench.run("kernel/" + name, {}));
    Findings findings{.printed = finished.output};
    if (finished.code == foundFault || finished.code == foundNoDevice)
        findings.fault = formatted("{} {}", name, finished.describeEnd());
    else if (finished.code != 0)
        return fail("{} {}", name, finished.describeEnd());
    return findings;
}

Result<Findings> compareRanges(Workbench& bench, const std::string& model, const std::string& device) {
    HS_ASSIGN(const std::string source, bench.original(model));
    HS_ASSIGN(const std::string cpuPath, bench.cpuProfile(model));
    const std::string devicePath = bench.fileOf(model, device + ".profile");
    HS_TRY(cliOn(bench, device, {"profile", source, "--inputs", bench.fileOf(model, "samples"), "-o", devicePath}));
    HS_ASSIGN(const Profile onCpu, loadProfile(cpuPath));
    HS_ASSIGN(const Profile onDevice, loadProfile(devicePath));
    if (onCpu.tensors.empty() ||
        !std::ranges::equal(std::views::keys(onCpu.tensors), std::views::keys(onDevice.tensors)))
        return fail("the profiles are of other tensors: {} on the CPU and {} on {}", onCpu.tensors.size(),
                    onDevice.tensors.size(), device);

    double worst = 0;
    std::string worstId;
    std::size_t wrong = 0;
    for (const auto& [id, tensor] : onCpu.tensors) {
        const double difference = differenceOf(tensor.range, onDevice.tensors.at(id).range);
        if (difference > rangeLimit)
            ++wrong;
        if (difference > worst) {
            worst = difference;
            worstId = id;
        }
    }
    Findings findings{{{"tensors", onCpu.tensors.size()},
                       {"max_difference", worst},
                       {"limit", rangeLimit},
                       {"worst_tensor", worstId}}};
    if (wrong > 0) {
        const auto describe = [&](const Profile& profile) {
            const Range& range = profile.tensors.at(worstId).range;
            return formatted("{} to {} ({} elements, {} NaN, {} infinite) on {}", range.min, range.max, range.count,
                             range.nan, range.inf, profile.device);
        };
        findings.fault = formatted("the ranges of {} differ from the CPU's. The worst is {}, and {}",
                                   countOf(wrong, "tensor"), describe(onCpu), describe(onDevice));
    }
    return findings;
}

Result<Findings> measureProfileCost(Workbench& bench, const std::string& model, const std::string& device, int runs) {
    // A first sample also loads kernels and chooses algorithms, so its time is measured alone and taken off.
    HS_ASSIGN(const double first, profileSeconds(bench, model, device, 1));
    HS_ASSIGN(const double all, profileSeconds(bench, model, device, 1 + runs));
    HS_ASSIGN(const std::string source, bench.original(model));
    HS_ASSIGN(const std::vector<double> plain, plainSeconds(bench, model, device, {source}, runs));
    const double later = (all - first) / runs;
    return Findings{.figures = {{"first_sample_seconds", first},
                                {"later_sample_seconds", later},
                                {"plain_run_seconds", plain.front()},
                                {"ratio", later / plain.front()},
                                {"runs", runs}},
                    .isJudged = false};
}

Result<Findings> verifyExport(Workbench& bench, const std::string& model, const std::string& device,
                              const Conversion& conversion) {
    HS_ASSIGN(const std::string source, bench.original(model));
    HS_ASSIGN(const std::string converted, bench.exported(model, conversion));
    Words arguments{"verify", source, converted, "--inputs", bench.fileOf(model, "samples")};
    if (conversion.format == "fp32")
        arguments.insert(arguments.end(), {"--max-error", "0.001"});
    HS_ASSIGN(const Json result, cliOn(bench, device, arguments));

    Findings findings;
    for (const char* key : {"max_error", "limit", "samples"})
        findings.figures[key] = result.at(key);
    if (result.at("ok").get<bool>())
        return findings;

    findings.fault = "the export misses the error limit";
    if (!result.at("first_nonfinite").is_null())
        findings.figures["first_nonfinite"] = result.at("first_nonfinite");
    const auto& nodes = result.at("nodes").get_ref<const Json::array_t&>();
    const auto worst = std::ranges::max_element(
        nodes, {}, [](const Json& node) { return node.at("growth").is_null() ? 0 : node.at("growth").get<double>(); });
    if (worst != nodes.end())
        findings.figures["error_grows_most_at"] = worst->at("id");
    return findings;
}

Result<Findings> comparePlacement(Workbench& bench, const std::string& model, const Conversion& conversion) {
    HS_ASSIGN(const std::string converted, bench.exported(model, conversion));
    HS_ASSIGN(const Json result, bench.cli({"place", converted, "--measure", "--optimization", "off"}));
    const Json& measured = result.at("measured");
    const Words differences = measured.at("differences");
    Findings findings{{{"cuda_nodes", measured.at("cuda_nodes")},
                       {"cpu_nodes", measured.at("cpu_nodes")},
                       {"not_as_predicted", differences.size()},
                       {"copies", measured.at("copies")},
                       {"predicted_copies", result.at("copies").size()}}};
    if (!differences.empty())
        findings.fault = formatted("not placed as predicted: {}, such as {}", countOf(differences.size(), "node"),
                                   differences.front());
    else if (measured.at("copies") != result.at("copies").size())
        findings.fault = "the number of copies is not as predicted";
    return findings;
}

Result<Findings> timeExports(Workbench& bench, const std::string& model, const std::string& device,
                             const Conversion& unfused, const Conversion& fused, int runs) {
    HS_ASSIGN(const std::string source, bench.original(model));
    HS_ASSIGN(const std::string unfusedFile, bench.exported(model, unfused));
    HS_ASSIGN(const std::string fusedFile, bench.exported(model, fused));
    HS_ASSIGN(const auto seconds, plainSeconds(bench, model, device, {source, unfusedFile, fusedFile}, runs));
    return Findings{.figures = {{"float32_seconds", seconds[0]},
                                {"unfused_seconds", seconds[1]},
                                {"fused_seconds", seconds[2]},
                                {"fused_speedup", seconds[0] / seconds[2]},
                                {"runs", runs}},
                    .isJudged = false};
}

Result<Findings> timeAgainstPeer(Workbench& bench, const std::string& model, const std::string& device,
                                 const Conversion& fused, int runs) {
    HS_ASSIGN(const std::string peerFile, bench.original(model + "-peer"));
    HS_ASSIGN(const std::string fusedFile, bench.exported(model, fused));
    HS_ASSIGN(const auto seconds, plainSeconds(bench, model, device, {fusedFile, peerFile}, runs));
    return Findings{.figures = {{"fused_seconds", seconds[0]},
                                {"peer_seconds", seconds[1]},
                                {"ratio", seconds[0] / seconds[1]},
                                {"runs", runs}},
                    .isJudged = false};
}

} // namespace halfscope::gpu_check
