#pragma once

// What the kernel's test and its benchmark share.

#include "gpu/cuda/range_kernel.h"

#include <cstdio>
#include <memory>
#include <stdexcept>

namespace halfscope::cuda {

inline void require(Problem problem) {
    if (problem)
        throw std::runtime_error(problem);
}

inline void require(cudaError_t status) {
    require(problemOf(status));
}

struct NamedType {
    Element element;
    const char* name;
    std::size_t size;
};

inline constexpr std::array<NamedType, 3> allTypes{
    {{Element::Float32, "float32", 4}, {Element::Float16, "float16", 2}, {Element::BFloat16, "bfloat16", 2}}};

inline const Module& api() {
    return *halfscopeCudaModule1();
}

inline auto openSlots(std::size_t count) {
    Slots* slots = nullptr;
    require(api().open(0, count, &slots));
    return std::unique_ptr<Slots, void (*)(Slots*)>(slots, api().close);
}

/// Non-blocking and made by another copy of the CUDA runtime than the module's, as ONNX Runtime's are.
inline auto makeStream() {
    cudaStream_t stream = nullptr;
    require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>(stream, cudaStreamDestroy);
}

inline auto allocateOnDevice(std::size_t size) {
    void* memory = nullptr;
    require(cudaMalloc(&memory, size));
    return std::unique_ptr<std::byte, decltype(&cudaFree)>(static_cast<std::byte*>(memory), cudaFree);
}

inline std::size_t freeDeviceMemory() {
    std::size_t available = 0;
    std::size_t total = 0;
    require(cudaMemGetInfo(&available, &total));
    return available;
}

/// The exit code of a program that passes if `run` returns true, and is skipped where there is no device.
inline int runOnFirstDevice(bool (*run)()) {
    constexpr int skipped = 77;
    int devices = 0;
    if (const Problem problem = api().countDevices(&devices); devices == 0) {
        std::printf("SKIPPED: no usable CUDA device (%s). The kernel did not run.\n", problem ? problem : "none found");
        return skipped;
    }
    try {
        DeviceInfo info{};
        require(api().describeDevice(0, &info));
        std::printf("%s, sm_%d%d, driver for CUDA %d\n", info.name.data(), info.major, info.minor, info.driverVersion);
        return run() ? 0 : 1;
    } catch (const std::exception& error) {
        std::printf("FAILED: %s\n", error.what());
        return 1;
    }
}

} // namespace halfscope::cuda
