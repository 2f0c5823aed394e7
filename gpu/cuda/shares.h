#pragma once

// How a tensor is shared out among launches and threads. Like tally.h, it needs no CUDA header.

#include "gpu/cuda/tally.h"

namespace halfscope::cuda {

/// What one wide load fetches.
struct alignas(16) Chunk {
    std::uint32_t words[4];
};

/// A thread issues this many loads before it uses the first, to hide their latency.
constexpr std::uint32_t chunksInFlight = 4;

template <Element Type, typename Histogram>
HS_HOST_DEVICE void takeChunk(const Chunk& chunk, Tally<Histogram>& tally) {
    HS_UNROLL
    for (const std::uint32_t word : chunk.words) {
        tally.template take<Type>(static_cast<Stored<Type>>(word));
        if constexpr (Type != Element::Float32)
            tally.template take<Type>(static_cast<Stored<Type>>(word >> 16));
    }
}

/// Takes the share of `thread` among `threads`. The elements before the first 16-byte boundary and after the last
/// are read singly, so no byte outside the tensor is touched. `count` is at most `launchLimit`.
template <Element Type, typename Histogram>
HS_HOST_DEVICE void takeShare(const Stored<Type>* elements, std::uint32_t count, std::uint32_t thread,
                              std::uint32_t threads, Tally<Histogram>& tally) {
    constexpr std::uint32_t perChunk = sizeof(Chunk) / sizeof(Stored<Type>);
    const auto pastBoundary =
        static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(elements) % sizeof(Chunk) / sizeof(Stored<Type>));
    const std::uint32_t toBoundary = (perChunk - pastBoundary) % perChunk;
    const std::uint32_t head = toBoundary < count ? toBoundary : count;
    const std::uint32_t chunkCount = (count - head) / perChunk;
    const std::uint32_t body = chunkCount * perChunk;

    const auto* chunks = reinterpret_cast<const Chunk*>(elements + head);
    for (std::uint32_t first = thread; first < chunkCount; first += chunksInFlight * threads) {
        Chunk loaded[chunksInFlight] = {};
        HS_UNROLL
        for (std::uint32_t step = 0; step < chunksInFlight; ++step)
            if (first + (step * threads) < chunkCount)
                loaded[step] = chunks[first + (step * threads)];
        HS_UNROLL
        for (std::uint32_t step = 0; step < chunksInFlight; ++step)
            if (first + (step * threads) < chunkCount)
                takeChunk<Type>(loaded[step], tally);
    }
    for (std::uint32_t loose = thread; loose < count - body; loose += threads)
        tally.template take<Type>(elements[loose < head ? loose : loose + body]);
}

/// Calls `launch(elements, count)` for each part of a tensor, and stops at the first problem.
template <Element Type, typename Launch>
Problem forEachLaunch(const void* data, std::size_t count, Launch launch) {
    if (reinterpret_cast<std::uintptr_t>(data) % sizeof(Stored<Type>) != 0)
        return "the tensor is not aligned for its element type";
    for (std::size_t done = 0; done < count; done += launchLimit) {
        const auto part = static_cast<std::uint32_t>(count - done < launchLimit ? count - done : launchLimit);
        if (const Problem problem = launch(static_cast<const Stored<Type>*>(data) + done, part))
            return problem;
    }
    return nullptr;
}

/// Calls `use` with the element type as a constant.
template <typename Use>
Problem withType(Element element, Use use) {
    switch (element) {
    case Element::Float32: return use(std::integral_constant<Element, Element::Float32>());
    case Element::Float16: return use(std::integral_constant<Element, Element::Float16>());
    case Element::BFloat16: return use(std::integral_constant<Element, Element::BFloat16>());
    }
    return "the element type is not float32, float16 or bfloat16";
}

} // namespace halfscope::cuda
