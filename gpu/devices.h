#pragma once

#include "core/model/model_file.h"
#include "core/target/target.h"
#include "gpu/engine.h"

#include <map>

namespace halfscope {

struct RuntimeSettings {
    std::optional<EngineKind> device; ///< Nothing to have one chosen.
    int index = 0;
    std::filesystem::path library; ///< Empty to look for one.
    int threads = 0;               ///< Zero leaves the choice to the runtime.
};

/// What a job asks of a device that is chosen for it.
struct Demand {
    /// WebGPU rounds otherwise than CUDA, so emulation judges an export for any other target better.
    bool acceptsWebGpu = true;
    std::uint64_t weightBytes = 0;

    static Demand toJudge(const Model& original, const Target& target) {
        return {.acceptsWebGpu = target.key == keyOf(EngineKind::WebGpu),
                .weightBytes = original.file->store().totalBytes()};
    }
};

/// The machine's devices. Each is opened and checked once, when it is first asked for.
class Devices {
public:
    using Work = std::function<Result<>(const Engine& engine)>;

    explicit Devices(RuntimeSettings settings) : m_settings(std::move(settings)) {}

    /// Does the work on the device that the user named, and on no other. If none was named, it takes the first of CUDA,
    /// a hardware WebGPU adapter and the CPU that passes its self-check, and starts over on the next if that gives way.
    Result<> run(const Demand& demand, const Work& work);

    /// That device, once it has passed its self-check.
    const Result<Engine>& open(EngineKind kind);
    /// The CUDA provider alone, which is enough to load a model and see its placement.
    Result<Engine> openCudaProvider();
    const Result<WebGpuPlugin>& webGpuPlugin();

private:
    Result<Runtime> runtimeAt(const std::filesystem::path& library);
    Result<Engine> openCpu();
    Result<Engine> openCuda();
    Result<Engine> openWebGpu();
    /// Fails with the reason for passing the device over.
    Result<Engine> offer(EngineKind kind, const Demand& demand);

    RuntimeSettings m_settings;
    /// A library has one environment, whose logger belongs to whoever opened it first.
    std::map<std::filesystem::path, Runtime> m_runtimes;
    std::optional<Result<WebGpuPlugin>> m_plugin;
    std::map<EngineKind, Result<Engine>> m_engines;
};

/// Whether another device should take over after this failure. A model that CUDA refuses is a finding, not a reason.
bool givesWay(const Engine& engine, const Error& failure);

} // namespace halfscope
