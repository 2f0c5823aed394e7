// The module's entry point, and the memory behind it.

#include "gpu/cuda/range_kernel.h"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <new>

#define HS_CUDA_TRY(call)                                                                                              \
    do {                                                                                                               \
        if (const Problem problem = problemOf(call))                                                                   \
            return problem;                                                                                            \
    } while (false)

namespace halfscope::cuda {

template <cudaError_t (*Release)(void*)>
struct ReleaseWith {
    void operator()(void* memory) const { Release(memory); }
};

struct Slots {
    int device = 0;
    std::size_t count = 0;
    std::uint32_t residentBlocks = 0;
    std::unique_ptr<Slot, ReleaseWith<cudaFree>> onDevice;
    std::unique_ptr<Slot, ReleaseWith<cudaFreeHost>> onHost; ///< Pinned, so the copy needs no staging.
    std::unique_ptr<void, ReleaseWith<cudaFree>> uploaded;

    /// Never zero, so that no call meets a null pointer.
    [[nodiscard]] std::size_t bytes() const { return std::max<std::size_t>(count, 1) * sizeof(Slot); }
};

namespace {

Problem countDevices(int* count) {
    const Problem problem = problemOf(cudaGetDeviceCount(count));
    if (problem)
        *count = 0;
    return problem;
}

Problem describeDevice(int device, DeviceInfo* info) {
    cudaDeviceProp properties{};
    HS_CUDA_TRY(cudaGetDeviceProperties(&properties, device));
    *info = {.major = properties.major, .minor = properties.minor, .memoryBytes = properties.totalGlobalMem};
    std::snprintf(info->name.data(), info->name.size(), "%s", properties.name);
    return problemOf(cudaDriverGetVersion(&info->driverVersion));
}

/// Waits, because the runtime's streams are non-blocking: a later kernel could overtake the default stream.
Problem empty(Slots& slots) {
    HS_CUDA_TRY(cudaMemset(slots.onDevice.get(), 0, slots.bytes()));
    return problemOf(cudaDeviceSynchronize());
}

Problem open(int device, std::size_t count, Slots** opened) {
    *opened = nullptr;
    std::unique_ptr<Slots> slots(new (std::nothrow) Slots{.device = device, .count = count});
    if (!slots || count > SIZE_MAX / sizeof(Slot))
        return problemOf(cudaErrorMemoryAllocation);
    HS_CUDA_TRY(cudaSetDevice(device));
    if (const Problem problem = countResidentBlocks(device, &slots->residentBlocks))
        return problem;
    void* memory = nullptr;
    HS_CUDA_TRY(cudaMalloc(&memory, slots->bytes()));
    slots->onDevice.reset(static_cast<Slot*>(memory));
    HS_CUDA_TRY(cudaMallocHost(&memory, slots->bytes()));
    slots->onHost.reset(static_cast<Slot*>(memory));
    if (const Problem problem = empty(*slots))
        return problem;
    *opened = slots.release();
    return nullptr;
}

void close(Slots* slots) {
    if (!slots)
        return;
    // A run that failed or was cancelled may have left kernels that still write to the slots.
    cudaSetDevice(slots->device);
    cudaDeviceSynchronize();
    delete slots;
}

Problem add(Slots* slots, std::size_t slot, Element element, const void* data, std::size_t count, void* stream) {
    if (slot >= slots->count)
        return "there is no such slot";
    HS_CUDA_TRY(cudaSetDevice(slots->device));
    return queueReduction(element, data, count, slots->onDevice.get() + slot, slots->residentBlocks,
                          static_cast<cudaStream_t>(stream));
}

Problem collect(Slots* slots, Measured* measured) {
    HS_CUDA_TRY(cudaSetDevice(slots->device));
    HS_CUDA_TRY(cudaDeviceSynchronize());
    HS_CUDA_TRY(cudaMemcpy(slots->onHost.get(), slots->onDevice.get(), slots->bytes(), cudaMemcpyDeviceToHost));
    std::transform(slots->onHost.get(), slots->onHost.get() + slots->count, measured, measuredOf);
    return empty(*slots);
}

Problem upload(Slots* slots, const void* bytes, std::size_t size, const void** onDevice) {
    HS_CUDA_TRY(cudaSetDevice(slots->device));
    HS_CUDA_TRY(cudaDeviceSynchronize()); // Queued kernels may still read the last upload.
    slots->uploaded.reset();
    void* memory = nullptr;
    HS_CUDA_TRY(cudaMalloc(&memory, std::max<std::size_t>(size, 1)));
    slots->uploaded.reset(memory);
    if (size != 0)
        HS_CUDA_TRY(cudaMemcpy(memory, bytes, size, cudaMemcpyHostToDevice));
    *onDevice = memory;
    // A copy from pageable memory may return before the bytes have arrived.
    return problemOf(cudaDeviceSynchronize());
}

constexpr Module functions{countDevices, describeDevice, open, close, add, collect, upload};

} // namespace
} // namespace halfscope::cuda

const halfscope::cuda::Module* halfscopeCudaModule1() {
    return &halfscope::cuda::functions;
}
