// A test double of the CUDA module: the kernel's own per-thread code, run over host memory by simulated threads.
// HALFSCOPE_DOUBLE_LOG names a file that gets a line for each call. HALFSCOPE_DOUBLE_FAULT makes it miscount NaNs.

#include "gpu/cuda/shares.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <fstream>
#include <mutex>
#include <string>
#include <vector>

namespace halfscope::cuda {

struct Slots {
    std::vector<Slot> all;
    std::vector<Chunk> uploaded; ///< Aligned, as device memory is.
    std::mutex mutex;
};

namespace {

/// Fewer than a tensor may have loose elements, and no power of two, so that every loop takes uneven turns.
constexpr std::uint32_t simulatedThreads = 5;

struct SlotHistogram {
    Slot* slot;

    void count(std::uint32_t exponent) const { ++slot->byExponent[exponent]; }
};

void logCall(const std::string& line) {
    if (const char* path = std::getenv("HALFSCOPE_DOUBLE_LOG"))
        std::ofstream(path, std::ios::app) << line + '\n';
}

template <Element Type>
Problem simulateLaunch(const Stored<Type>* elements, std::uint32_t count, Slot& slot) {
    LaunchSummary ofBlock{};
    for (std::uint32_t thread = 0; thread < simulatedThreads; ++thread) {
        Tally tally(SlotHistogram{&slot});
        takeShare<Type>(elements, count, thread, simulatedThreads, tally);
        merge<Plainly>(ofBlock, tally.summary());
    }
    if (std::getenv("HALFSCOPE_DOUBLE_FAULT"))
        ofBlock.nan = 0;
    merge<Plainly>(slot.summary, ofBlock);
    return nullptr;
}

Problem countDevices(int* count) {
    *count = 1;
    return nullptr;
}

Problem checkDevice(int device) {
    return device == 0 ? nullptr : "invalid device ordinal";
}

Problem describeDevice(int device, DeviceInfo* info) {
    *info = {.name = {"stand-in (no GPU)"},
             .major = 9,
             .minor = 0,
             .memoryBytes = std::uint64_t{80} << 30,
             .driverVersion = 12090};
    return checkDevice(device);
}

Problem open(int device, std::size_t count, Slots** slots) {
    logCall(std::format("open {}", count));
    const Problem problem = checkDevice(device);
    *slots = problem ? nullptr : new Slots{.all = std::vector<Slot>(count)};
    return problem;
}

void close(Slots* slots) {
    logCall("close");
    delete slots;
}

Problem add(Slots* slots, std::size_t slot, Element element, const void* data, std::size_t count, void* stream) {
    const std::scoped_lock lock(slots->mutex);
    logCall(std::format("add {} {} {} {}", slot, count, data, stream));
    if (slot >= slots->all.size())
        return "there is no such slot";
    return withType(element, [&](auto type) {
        using Type = decltype(type);
        return forEachLaunch<Type::value>(data, count, [&](const auto* elements, std::uint32_t part) {
            return simulateLaunch<Type::value>(elements, part, slots->all[slot]);
        });
    });
}

Problem collect(Slots* slots, Measured* measured) {
    const std::scoped_lock lock(slots->mutex);
    logCall("collect");
    std::ranges::transform(slots->all, measured, measuredOf);
    std::ranges::fill(slots->all, Slot{});
    return nullptr;
}

Problem upload(Slots* slots, const void* bytes, std::size_t size, const void** onDevice) {
    slots->uploaded.assign((size / sizeof(Chunk)) + 1, Chunk{});
    std::copy_n(static_cast<const std::byte*>(bytes), size, reinterpret_cast<std::byte*>(slots->uploaded.data()));
    *onDevice = slots->uploaded.data();
    return nullptr;
}

constexpr Module functions{countDevices, describeDevice, open, close, add, collect, upload};

} // namespace
} // namespace halfscope::cuda

const halfscope::cuda::Module* halfscopeCudaModule1() {
    return &halfscope::cuda::functions;
}
