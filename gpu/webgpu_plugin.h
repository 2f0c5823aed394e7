#pragma once

#include "gpu/adapters.h"
#include "gpu/runtime.h"

#include <span>

namespace halfscope {

/// ONNX Runtime's WebGPU provider, which is a library of its own that ships with Halfscope.
class WebGpuPlugin {
public:
    /// At most once for a runtime.
    static Result<WebGpuPlugin> load(const Runtime& runtime);

    /// WebGPU lets a program ask only for the fastest adapter or for the one that saves power. So these are at most
    /// two: the fastest, and an integrated one if that is another.
    [[nodiscard]] const std::vector<Adapter>& adapters() const { return m_adapters; }

    /// `index` is that of an adapter. The nodes of these names are left to the CPU.
    Result<> addProvider(OrtSessionOptions* options, int index, std::span<const std::string> nodesOnCpu) const;

private:
    explicit WebGpuPlugin(Runtime runtime) : m_runtime(std::move(runtime)) {}

    Runtime m_runtime;
    const OrtEpDevice* m_device = nullptr;
    std::vector<Adapter> m_adapters;
};

} // namespace halfscope
