#pragma once

// The seam between the programs and the CUDA module, which is loaded on demand. It needs no CUDA header.

#include <array>
#include <cstddef>
#include <cstdint>

namespace halfscope::cuda {

/// The numbers are ONNX's.
enum class Element : std::uint8_t { Float32 = 1, Float16 = 10, BFloat16 = 16 };

/// What the tensors added to one slot held.
struct Measured {
    float min;      ///< Over the finite elements; +infinity if there are none.
    float max;      ///< Likewise; -infinity.
    float smallest; ///< The least finite magnitude that is not zero; +infinity if there is none.
    std::uint64_t nan;
    std::uint64_t inf;
    std::uint64_t zero;
    std::uint64_t vanishing; ///< Not zero, and at most 2^-25 in magnitude.
    /// Finite elements that are not zero, by the exponent field that they have as float32.
    std::array<std::uint64_t, 256> byExponent;
};

struct DeviceInfo {
    std::array<char, 256> name;
    int major;
    int minor;
    std::uint64_t memoryBytes;
    int driverVersion; ///< The newest CUDA that the driver supports, such as 12090.
};

/// Slots in the memory of one device.
struct Slots;

/// Null on success. Otherwise CUDA's own words, valid until this thread's next call.
using Problem = const char*;

struct Module {
    static constexpr const char* entryPoint = "halfscopeCudaModule1";

    Problem (*countDevices)(int* count);
    Problem (*describeDevice)(int device, DeviceInfo* info);
    Problem (*open)(int device, std::size_t count, Slots** slots);
    void (*close)(Slots* slots);
    /// Queues the reduction on `stream`, and does not wait. `data` is device memory, aligned for its element only.
    Problem (*add)(Slots* slots, std::size_t slot, Element element, const void* data, std::size_t count, void* stream);
    /// Waits for the device, fetches all slots with one copy, and empties them.
    Problem (*collect)(Slots* slots, Measured* measured);
    /// Copies bytes to the device, for the self-check. They stay until the next upload, or until `slots` is closed.
    Problem (*upload)(Slots* slots, const void* bytes, std::size_t size, const void** onDevice);
};

} // namespace halfscope::cuda

extern "C" const halfscope::cuda::Module* halfscopeCudaModule1();
