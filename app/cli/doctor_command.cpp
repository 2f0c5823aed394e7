#include "app/cli/commands.h"
#include "core/base/text.h"

namespace halfscope::cli {

Result<> runDoctor(const Arguments& arguments, Console& console) {
    Json json{{"version", HALFSCOPE_VERSION}, {"runtimes", Json::array()}, {"devices", Json::array()}};
    std::vector<std::vector<std::string>> rows{{"Halfscope", HALFSCOPE_VERSION}};

    HS_ASSIGN(const std::vector<RuntimeCandidate> candidates, findRuntimes(arguments.runtime));
    for (const RuntimeCandidate& candidate : candidates) {
        json["runtimes"].push_back(
            {{"origin", candidate.origin}, {"library", candidate.library.string()}, {"has_cuda", candidate.hasCuda}});
        rows.push_back({"Runtime", formatted("{}, from {}, {} CUDA", candidate.library.string(), candidate.origin,
                                             candidate.hasCuda ? "with" : "without")});
    }
    if (std::ranges::none_of(candidates, &RuntimeCandidate::hasCuda))
        rows.push_back(
            {"Runtime",
             "none with CUDA; activate a Python environment that has onnxruntime-gpu, or name one with --runtime"});

    if (const Result<CudaModule> module = CudaModule::load()) {
        for (const cuda::DeviceInfo& device : module->devices()) {
            const std::string capability = formatted("{}.{}", device.major, device.minor);
            rows.push_back({formatted("cuda:{}", json["devices"].size()),
                            formatted("{}, compute capability {}, {}, driver for CUDA {}.{}", device.name.data(),
                                      capability, formatBytes(device.memoryBytes), device.driverVersion / 1000,
                                      device.driverVersion % 1000 / 10)});
            json["devices"].push_back(
                {{"name", device.name.data()}, {"capability", capability}, {"memory_bytes", device.memoryBytes}});
        }
    } else {
        rows.push_back({"GPU", module.error().message});
    }

    // Two runtimes in one process could mix up their providers, so only the one that a run would take is opened.
    RuntimeSettings settings = arguments.runtime;
    settings.device = RuntimeSettings::Device::Auto;
    const Result<Engine> engine = chooseEngine(settings);
    json["cuda_usable"] = engine && engine->cudaIndex;
    json["device"] = engine ? Json(engine->deviceName()) : Json();
    json["runtime_version"] = engine ? Json(engine->runtime.version()) : Json();
    json["reason"] = engine ? engine->reason : engine.error().message;
    if (engine && engine->cudaIndex)
        rows.push_back({"Self-check", "the range kernel agrees with the CPU's"});
    rows.push_back({"Runs use", engine ? formatted("{} and ONNX Runtime {}: {}", engine->deviceName(),
                                                   engine->runtime.version(), engine->reason)
                                       : "nothing: " + engine.error().message});
    console.result(std::move(json), formatTable(rows));
    return {};
}

} // namespace halfscope::cli
