// Compares the kernel with a scalar reference that shares none of its bit tricks.

#include "gpu/cuda/device_program.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <random>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace halfscope::cuda {
namespace {

using Bytes = std::vector<std::byte>;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr Measured nothing{.min = infinity, .max = -infinity, .smallest = infinity};

float decode(Element element, std::uint32_t bits) {
    if (element != Element::Float16)
        return std::bit_cast<float>(element == Element::Float32 ? bits : bits << 16);
    const auto exponent = static_cast<int>((bits >> 10) & 31);
    const auto fraction = static_cast<float>(bits & 1023);
    float magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31)
        magnitude = fraction == 0 ? infinity : std::numeric_limits<float>::quiet_NaN();
    return (bits >> 15) != 0 ? -magnitude : magnitude;
}

void note(Measured& measured, float value, std::uint64_t times = 1) {
    if (!std::isfinite(value)) {
        (std::isnan(value) ? measured.nan : measured.inf) += times;
        return;
    }
    measured.min = std::min(measured.min, value);
    measured.max = std::max(measured.max, value);
    if (value == 0) {
        measured.zero += times;
        return;
    }
    measured.smallest = std::min(measured.smallest, std::abs(value));
    measured.vanishing += std::abs(value) <= 0x1p-25F ? times : 0;
    measured.byExponent.at(std::max(std::ilogb(value) + 127, 0)) += times;
}

Measured reference(const NamedType& type, std::span<const std::byte> bytes) {
    Measured measured = nothing;
    for (std::size_t at = 0; at < bytes.size(); at += type.size) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, &bytes[at], type.size);
        note(measured, decode(type.element, bits));
    }
    return measured;
}

bool agrees(const Measured& got, const Measured& wanted, const std::string& what) {
    const auto fields = [](const Measured& of) {
        return std::tie(of.min, of.max, of.smallest, of.nan, of.inf, of.zero, of.vanishing, of.byExponent);
    };
    if (fields(got) == fields(wanted))
        return true;
    std::printf("FAILED: %s%s\n", what.c_str(), got.byExponent == wanted.byExponent ? "" : "; the histograms differ");
    for (const Measured* of : {&got, &wanted})
        std::printf("  %s min %a, max %a, smallest %a, %llu NaN, %llu infinite, %llu zero, %llu vanishing\n",
                    of == &got ? "got   " : "wanted", of->min, of->max, of->smallest, Total{of->nan}, Total{of->inf},
                    Total{of->zero}, Total{of->vanishing});
    return false;
}

Bytes bytesOf(const NamedType& type, const std::vector<std::uint32_t>& patterns) {
    Bytes bytes(patterns.size() * type.size);
    for (std::size_t index = 0; index < patterns.size(); ++index)
        std::memcpy(&bytes[index * type.size], &patterns[index], type.size);
    return bytes;
}

/// Every pattern of a 16-bit type. For float32, both sides of every change of exponent, in both signs.
std::vector<std::uint32_t> edgePatterns(const NamedType& type) {
    std::vector<std::uint32_t> patterns;
    for (std::uint32_t bits = 0; type.size == 2 && bits <= 0xFFFF; ++bits)
        patterns.push_back(bits);
    for (std::uint32_t top = 0; type.size == 4 && top < 512; ++top)
        for (const std::uint32_t fraction : {0U, 1U, 0x400000U, 0x7FFFFFU})
            patterns.push_back((top << 23) | fraction);
    return patterns;
}

/// Random bits, mixed with edge patterns and zeros.
Bytes hardTensor(const NamedType& type, std::size_t count) {
    std::mt19937 random(count);
    const std::vector<std::uint32_t> edges = edgePatterns(type);
    std::vector<std::uint32_t> patterns(count);
    for (std::uint32_t& bits : patterns)
        if (const auto kind = random() % 8; kind != 0)
            bits = kind < 4 ? edges[random() % edges.size()] : static_cast<std::uint32_t>(random());
    return bytesOf(type, patterns);
}

const std::byte* upload(Slots* slots, const Bytes& bytes) {
    const void* onDevice = nullptr;
    require(api().upload(slots, bytes.data(), bytes.size(), &onDevice));
    return static_cast<const std::byte*>(onDevice);
}

struct Window {
    std::size_t start;
    std::size_t count;
};

/// Measures each window of `bytes` in a slot of its own.
bool windowsAgree(const NamedType& type, const Bytes& bytes, const std::vector<Window>& windows) {
    const auto slots = openSlots(windows.size());
    const auto stream = makeStream();
    const std::byte* onDevice = upload(slots.get(), bytes);
    for (std::size_t slot = 0; slot < windows.size(); ++slot)
        require(api().add(slots.get(), slot, type.element, onDevice + (windows[slot].start * type.size),
                          windows[slot].count, stream.get()));
    std::vector<Measured> got(windows.size());
    require(api().collect(slots.get(), got.data()));
    for (std::size_t slot = 0; slot < windows.size(); ++slot) {
        const auto [start, count] = windows[slot];
        if (!agrees(got[slot], reference(type, std::span(bytes).subspan(start * type.size, count * type.size)),
                    std::to_string(count) + " elements from " + std::to_string(start)))
            return false;
    }
    return true;
}

/// Short runs, because in a long tensor one extreme hides all others.
bool edgeValues(const NamedType& type) {
    const std::vector<std::uint32_t> patterns = edgePatterns(type);
    const std::size_t run = type.size == 4 ? 1 : 16;
    std::vector<Window> windows{{0, patterns.size()}};
    for (std::size_t start = 0; start < patterns.size(); start += run)
        windows.push_back({start, run});
    return windowsAgree(type, bytesOf(type, patterns), windows);
}

bool oddLengthsAndStarts(const NamedType& type) {
    // Long enough for several rounds of the largest grid.
    constexpr std::size_t longest = 20'000'003;
    std::vector<Window> windows{{0, longest}, {3, longest - 3}};
    for (std::size_t start = 0; start <= 8; ++start) {
        for (std::size_t count = 0; count <= 33; ++count)
            windows.push_back({start, count});
        for (const std::size_t count : {2047, 2048, 4099, 8191, 8192, 8193, 16383, 16384, 16393, 100'003})
            windows.push_back({start, count});
    }
    return windowsAgree(type, hardTensor(type, longest), windows);
}

/// All threads hit one row of the histogram.
bool constantTensors(const NamedType& type) {
    constexpr std::size_t count = 1'000'001;
    return std::ranges::all_of(std::array{0x00, 0x3C, 0xBC, 0xFF}, [&](int byte) {
        return windowsAgree(type, Bytes(count * type.size, static_cast<std::byte>(byte)), {{0, count}});
    });
}

/// Two streams add to one slot. The second round shows that collecting empties it in time.
bool sharedSlotAndReset(const NamedType& type) {
    constexpr std::size_t part = 50'001;
    constexpr std::size_t parts = 6;
    const Bytes bytes = hardTensor(type, part * parts);
    const auto slots = openSlots(3);
    const std::array streams{makeStream(), makeStream()};
    const std::byte* onDevice = upload(slots.get(), bytes);
    return std::ranges::all_of(std::array<std::size_t, 3>{parts, 1, 0}, [&](std::size_t adds) {
        for (std::size_t index = 0; index < adds; ++index)
            require(api().add(slots.get(), 1, type.element, onDevice + (index * part * type.size), part,
                              streams.at(index % 2).get()));
        std::array<Measured, 3> got{};
        require(api().collect(slots.get(), got.data()));
        return agrees(got[1], reference(type, std::span(bytes).first(adds * part * type.size)),
                      std::to_string(adds) + " adds") &&
               agrees(got[0], nothing, "the slot before") && agrees(got[2], nothing, "the slot after");
    });
}

bool refusesBadArguments(const NamedType& type) {
    const auto slots = openSlots(1);
    const std::byte* onDevice = upload(slots.get(), Bytes(16));
    return api().add(slots.get(), 1, type.element, onDevice, 1, nullptr) &&
           api().add(slots.get(), 0, type.element, onDevice + 1, 1, nullptr);
}

bool countsPast32Bits() {
    constexpr std::size_t count = (std::size_t{1} << 32) + 5;
    if (freeDeviceMemory() < (count * 2) + (std::size_t{256} << 20)) {
        std::puts("SKIPPED: more than 2^32 elements, which needs 8.3 GiB of free device memory");
        return true;
    }
    const auto slots = openSlots(1);
    const auto tensor = allocateOnDevice(count * 2);
    require(cudaMemset(tensor.get(), 0x3C, (count - 1) * 2));
    require(cudaMemset(tensor.get() + ((count - 1) * 2), 0xC4, 2));
    require(cudaDeviceSynchronize());
    require(api().add(slots.get(), 0, Element::Float16, tensor.get(), count, nullptr));
    Measured got{};
    require(api().collect(slots.get(), &got));
    Measured wanted = nothing;
    note(wanted, decode(Element::Float16, 0x3C3C), count - 1);
    note(wanted, decode(Element::Float16, 0xC4C4));
    const bool passed = agrees(got, wanted, "more than 2^32 elements");
    if (passed)
        std::puts("passed: more than 2^32 elements");
    return passed;
}

bool runAll() {
    const std::array<std::pair<const char*, bool (*)(const NamedType&)>, 5> cases{
        {{"edge values", edgeValues},
         {"odd lengths and starts", oddLengthsAndStarts},
         {"constant tensors", constantTensors},
         {"shared slot and reset", sharedSlotAndReset},
         {"bad arguments", refusesBadArguments}}};
    bool allPassed = true;
    for (const NamedType& type : allTypes) {
        for (const auto& [name, run] : cases) {
            const bool passed = run(type);
            std::printf("%s: %s, %s\n", passed ? "passed" : "FAILED", type.name, name);
            allPassed = allPassed && passed;
        }
    }
    return countsPast32Bits() && allPassed;
}

} // namespace
} // namespace halfscope::cuda

int main() {
    return halfscope::cuda::runOnFirstDevice(halfscope::cuda::runAll);
}
