#pragma once

#include "core/base/result.h"
#include "gpu/cuda/module_api.h"

#include <memory>
#include <vector>

namespace halfscope {

/// Our range kernel, which is a library of its own so that the programs start with no driver.
class CudaModule {
public:
    /// It is built for Linux only.
    static bool isInstalled();
    /// Fails, naming the remedy, unless it is installed and sees a device.
    static Result<CudaModule> load();

    [[nodiscard]] const cuda::Module& api() const { return *m_api; }
    [[nodiscard]] const std::vector<cuda::DeviceInfo>& devices() const { return m_devices; }

    using Slots = std::unique_ptr<cuda::Slots, void (*)(cuda::Slots*)>;
    [[nodiscard]] Result<Slots> open(int device, std::size_t count) const;

    /// Runs the kernel on hard vectors, and fails if any result differs from the CPU's.
    [[nodiscard]] Result<> checkItself(int device) const;

    static Result<> check(cuda::Problem problem);

private:
    explicit CudaModule(const cuda::Module& api) : m_api(&api) {}

    const cuda::Module* m_api;
    std::vector<cuda::DeviceInfo> m_devices;
};

struct TensorProfile;

/// `count` is the number of elements that went into the slot.
TensorProfile profileOf(const cuda::Measured& measured, std::uint64_t count);

} // namespace halfscope
