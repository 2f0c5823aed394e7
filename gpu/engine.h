#pragma once

#include "gpu/cuda_module.h"
#include "gpu/runtime.h"

#include <optional>

namespace halfscope {

struct RuntimeSettings {
    enum class Device : std::uint8_t { Auto, Cpu, Cuda };

    Device device = Device::Auto;
    int cudaIndex = 0;
    std::filesystem::path library; ///< Empty to look for one.
    int threads = 0;               ///< Zero leaves the choice to the runtime.
};

/// A runtime and the device that it will run on.
struct Engine {
    Runtime runtime;
    int threads = 0;
    std::optional<int> cudaIndex;
    std::optional<CudaModule> module; ///< With CUDA, unless nothing is to be run.
    std::string reason;               ///< Why this device.

    /// "cpu" or "cuda:0".
    [[nodiscard]] std::string deviceName() const { return cudaIndex ? formatted("cuda:{}", *cudaIndex) : "cpu"; }

    /// Adds the CUDA provider, if that is the device.
    Result<> addProvider(OrtSessionOptions* options) const;
};

/// Never gives the CPU when CUDA was asked for.
Result<Engine> chooseEngine(const RuntimeSettings& settings);

/// The CUDA provider alone, which is enough to load a model and see its placement.
Result<Engine> openCudaProvider(const RuntimeSettings& settings);

struct RuntimeCandidate {
    std::string origin; ///< "--runtime", "the active Python environment".
    std::filesystem::path library;
    bool hasCuda = false;
};

/// The one that the user named, or else those that were found, in the order of preference. The shipped one is not among
/// them.
Result<std::vector<RuntimeCandidate>> findRuntimes(const RuntimeSettings& settings);

} // namespace halfscope
