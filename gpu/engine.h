#pragma once

#include "gpu/cuda_module.h"
#include "gpu/webgpu_plugin.h"

#include <optional>

namespace halfscope {

class FusedOpChecker;

enum class EngineKind : std::uint8_t { Cpu, Cuda, WebGpu };

/// As `--device` spells it.
std::string_view keyOf(EngineKind kind);

/// A runtime and the device that it will run on.
struct Engine {
    Runtime runtime;
    EngineKind kind = EngineKind::Cpu;
    int index = 0;
    int threads = 0;
    std::string reason;       ///< Why this device.
    bool isAutomatic = false; ///< Whether it was chosen for the user, so that another may take over.

    std::optional<CudaModule> module; ///< With CUDA, if it is installed and something is to be run.
    std::optional<WebGpuPlugin> plugin;
    std::shared_ptr<FusedOpChecker> checker; ///< With WebGPU. It remembers what it has seen of the adapter.

    /// "cpu", "cuda:0" or "webgpu:0".
    [[nodiscard]] std::string deviceName() const;
    /// The same runtime with no provider.
    [[nodiscard]] Engine onCpu() const { return {.runtime = runtime, .threads = threads}; }
    /// What a reader of its results so far should know.
    [[nodiscard]] std::vector<std::string> cautions() const;
};

} // namespace halfscope
