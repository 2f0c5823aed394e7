#include "app/cli/run_flags.h"

#include "core/base/text.h"

#include <cmath>

namespace halfscope::cli {
namespace {

Result<> takeDevice(const std::string& device, RuntimeSettings& runtime) {
    const std::vector<std::string_view> parts = split(device, ':');
    for (const EngineKind kind : {EngineKind::Cpu, EngineKind::Cuda, EngineKind::WebGpu})
        if (parts.front() == keyOf(kind))
            runtime.device = kind;
    if (parts.size() == 1 && (runtime.device || device == "auto"))
        return {};
    const bool isGpu = runtime.device.value_or(EngineKind::Cpu) != EngineKind::Cpu;
    const std::optional<int> index = countIn<int>(parts.back());
    if (!isGpu || parts.size() != 2 || !index)
        return fail("expected auto, cpu, cuda, cuda:N, webgpu or webgpu:N");
    runtime.index = *index;
    return {};
}

} // namespace

std::vector<Flag> InputFlags::addTo(Flags& flags) {
    flags.startGroup("Inputs");
    const Flag inputs = flags.addFiles(
        "--inputs", files, "Samples: .npz, .npy, .pb or Polygraphy's JSON, or a folder; without it, inputs are random");
    const auto takeDistribution = [this](const std::string& text) -> Result<> {
        const std::size_t equals = text.rfind('=');
        if (equals == std::string::npos)
            return fail("expected INPUT=DISTRIBUTION, found '{}'", text);
        HS_ASSIGN(random.distributions[text.substr(0, equals)], Distribution::parse(text.substr(equals + 1)));
        return {};
    };
    std::vector<Flag> added{
        addDims(flags, random.dims, "The size of a dimension of random inputs"),
        flags.addRepeatable(
            "--distribution", "INPUT=D", takeDistribution,
            "normal(MEAN,DEVIATION), uniform(LOW,HIGH), integers(LOW,HIGH), constant(X) or count(START)"),
        flags.addCount("--samples", 1, 1'000'000, storeIn(random.count), "How many random samples to run").usually("1"),
        flags.addCount("--seed", 0, UINT64_MAX, storeIn(random.seed), "The seed of random inputs").usually("0")};
    for (const Flag forRandom : added)
        forRandom.excludes(inputs);
    added.push_back(inputs);
    return added;
}

Result<SampleSource> InputFlags::load(const ModelPtr& model, Console& console) const {
    HS_ASSIGN(SampleSource samples, files.empty() ? randomSamples(model, random) : samplesFromFiles(model, files));
    console.warn(samples.notices);
    return samples;
}

Flag addDims(Flags& flags, DimSizes& dims, const std::string& help) {
    const auto take = [&dims](const std::string& text) -> Result<> {
        const std::size_t equals = text.rfind('=');
        const std::optional<std::int64_t> size =
            countIn<std::int64_t>(trimmed(std::string_view(text).substr(equals + 1)));
        if (equals == std::string::npos || !size)
            return fail("expected NAME=SIZE, found '{}'", text);
        dims[text.substr(0, equals)] = *size;
        return {};
    };
    return flags.addRepeatable("--dim", "NAME=N", take, help);
}

void addRuntimeFlags(Flags& flags, RuntimeSettings& runtime) {
    flags.startGroup("Runtime");
    flags
        .addText(
            "--device", "DEVICE", [&runtime](const std::string& device) { return takeDevice(device, runtime); },
            "Where to run: auto, cpu, cuda[:N] or webgpu[:N]")
        .usually("auto");
    flags.addFile("--runtime", runtime.library, "Another ONNX Runtime: its library, or a folder that holds it");
    flags.addCount("--threads", 0, 4096, storeIn(runtime.threads), "Threads for the run; default: one a core");
}

Flag addOptimization(Flags& flags, GraphOptimizationLevel& level) {
    return flags.addChoice<GraphOptimizationLevel>("--optimization",
                                                   {{"off", ORT_DISABLE_ALL},
                                                    {"basic", ORT_ENABLE_BASIC},
                                                    {"extended", ORT_ENABLE_EXTENDED},
                                                    {"all", ORT_ENABLE_ALL}},
                                                   storeIn(level), "The runtime's graph optimization");
}

Flag addErrorLimit(Flags& flags, const std::function<void(double)>& take) {
    const auto check = [take](double given) -> Result<> {
        if (!std::isfinite(given) || given < 0)
            return fail("expected a number from 0 up");
        take(given);
        return {};
    };
    return flags.addNumber("--max-error", check, "The largest difference allowed, over an output's largest magnitude");
}

Flag addMeasures(Flags& flags, MeasureRules& rules) {
    const auto take = [&rules](const std::string& text) {
        return MeasureRule::parse(text).map([&](const MeasureRule& rule) { rules.push_back(rule); });
    };
    return flags.addRepeatable("--measure", "[OUTPUT=]NAME[:LIMIT]", take,
                               "Judge by auto, max-error, kl, cosine, psnr, spectral or boxes");
}

Result<> checkMeasures(const MeasureRules& rules, std::span<const ModelPtr> models) {
    std::vector<std::string_view> outputs;
    for (const ModelPtr& model : models)
        for (const ValueId output : model->graphs[mainGraph].outputs)
            outputs.push_back(model->values[output].name);
    return checkMeasureRules(rules, outputs);
}

Steps stepsOn(Console& console) {
    return {.job = console.job(),
            .note = [&console](const std::string& text) { console.note(text); },
            .warn = [&console](const std::vector<std::string>& warnings) { console.warn(warnings); }};
}

Result<> runOnDevice(Devices& devices, const Demand& demand, Console& console, const Devices::Work& work) {
    console.blameCrashesOnRuntime();
    return devices.run(demand, [&](const Engine& engine) {
        if (engine.isAutomatic)
            console.note(formatted("running on {}: {}", engine.deviceName(), engine.reason));
        return work(engine).map([&] { console.warn(engine.cautions()); });
    });
}

} // namespace halfscope::cli
