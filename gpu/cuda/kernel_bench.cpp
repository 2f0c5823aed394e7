// Measures the kernel's bandwidth against a device-to-device copy, and fails below the target.

#include "gpu/cuda/device_program.h"

#include <algorithm>
#include <functional>
#include <random>
#include <vector>

namespace halfscope::cuda {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr double targetRatio = 0.8;
constexpr std::size_t targetFrom = 64 * mebibyte;

/// Calls walk through a pool that is far larger than any cache, so that each reads from memory.
constexpr std::size_t poolSize = 1024 * mebibyte;

/// The bits of `value` in a type, cut rather than rounded. What is subnormal as float16 becomes zero.
std::uint32_t encode(Element element, float value) {
    const std::uint32_t bits = bitsOf(value);
    if (element != Element::Float16)
        return element == Element::Float32 ? bits : bits >> 16;
    return std::abs(value) < 0x1p-14F ? 0 : ((bits & signBit) >> 16) | (bitsOf(std::abs(value) * 0x1p-112F) >> 13);
}

/// Like activations, normally distributed values crowd into a few exponents.
void fillNormally(std::byte* pool, const NamedType& type) {
    std::mt19937 random(type.size);
    std::normal_distribution<float> normal;
    std::vector<std::byte> tile(4 * mebibyte);
    for (std::size_t at = 0; at < tile.size(); at += type.size) {
        const std::uint32_t bits = encode(type.element, normal(random));
        std::memcpy(&tile[at], &bits, type.size);
    }
    for (std::size_t at = 0; at < poolSize; at += tile.size())
        require(cudaMemcpy(pool + at, tile.data(), tile.size(), cudaMemcpyHostToDevice));
    require(cudaDeviceSynchronize());
}

auto recordEvent(cudaStream_t stream) {
    cudaEvent_t event = nullptr;
    require(cudaEventCreate(&event));
    std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owned(event, cudaEventDestroy);
    require(cudaEventRecord(event, stream));
    return owned;
}

/// The median time of `queue(offset)`, over batches of calls that follow each other on `stream`.
double secondsPerCall(cudaStream_t stream, std::size_t size, const std::function<void(std::size_t)>& queue) {
    constexpr int batch = 32;
    std::array<float, 9> milliseconds{};
    std::size_t offset = 0;
    for (float& taken : milliseconds) {
        const auto start = recordEvent(stream);
        for (int call = 0; call < batch; ++call, offset = (offset + size) % poolSize)
            queue(offset);
        const auto stop = recordEvent(stream);
        require(cudaEventSynchronize(stop.get()));
        require(cudaEventElapsedTime(&taken, start.get(), stop.get()));
    }
    std::ranges::sort(milliseconds);
    return milliseconds[milliseconds.size() / 2] / 1e3 / batch;
}

bool meetsTarget() {
    const auto slots = openSlots(1);
    const auto stream = makeStream();
    const auto source = allocateOnDevice(poolSize);
    const auto copy = allocateOnDevice(poolSize);
    std::puts("The kernel counts each byte once, as it only reads. The copy counts it twice: read and written.");
    std::printf("%-9s %6s %10s %12s %10s %6s\n", "type", "MiB", "kernel us", "kernel GB/s", "copy GB/s", "ratio");
    bool met = true;
    for (const NamedType& type : allTypes) {
        fillNormally(source.get(), type);
        for (const std::size_t size : {mebibyte, 16 * mebibyte, 64 * mebibyte, 256 * mebibyte, poolSize}) {
            const double kernelTime = secondsPerCall(stream.get(), size, [&](std::size_t offset) {
                require(api().add(slots.get(), 0, type.element, source.get() + offset, size / type.size, stream.get()));
            });
            const double copyTime = secondsPerCall(stream.get(), size, [&](std::size_t offset) {
                require(cudaMemcpyAsync(copy.get() + offset, source.get() + offset, size, cudaMemcpyDeviceToDevice,
                                        stream.get()));
            });
            const double kernelRate = static_cast<double>(size) / kernelTime / 1e9;
            const double copyRate = 2 * static_cast<double>(size) / copyTime / 1e9;
            const bool misses = size >= targetFrom && kernelRate < targetRatio * copyRate;
            std::printf("%-9s %6zu %10.1f %12.0f %10.0f %6.2f%s\n", type.name, size / mebibyte, kernelTime * 1e6,
                        kernelRate, copyRate, kernelRate / copyRate, misses ? "  below the target" : "");
            met = met && !misses;
        }
    }
    return met;
}

} // namespace
} // namespace halfscope::cuda

int main() {
    return halfscope::cuda::runOnFirstDevice(halfscope::cuda::meetsTarget);
}
