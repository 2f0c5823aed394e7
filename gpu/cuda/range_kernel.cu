#include "gpu/cuda/range_kernel.h"

#include "gpu/cuda/shares.h"

#include <algorithm>
#include <climits>
#include <cub/block/block_reduce.cuh>

namespace halfscope::cuda {
namespace {

constexpr std::uint32_t blockThreads = 512;
constexpr std::uint32_t lanes = 32;
static_assert(blockThreads >= exponentCount, "one thread sums each row of the histogram");

/// A block's histogram has a row for each exponent and a column for each lane, so that a lane keeps to one bank of
/// shared memory. No two threads of a warp then meet in a counter or a bank, however few exponents a tensor has.
struct LaneColumn {
    std::uint32_t* histogram;
    std::uint32_t lane;

    HS_HOST_DEVICE void count([[maybe_unused]] std::uint32_t exponent) const {
#ifdef __CUDA_ARCH__
        // Spelt in bytes, the address takes two instructions instead of four.
        constexpr std::uint32_t counterSize = sizeof *histogram;
        const std::uint32_t offset = (exponent * lanes * counterSize) | (lane * counterSize);
        atomicAdd(reinterpret_cast<std::uint32_t*>(reinterpret_cast<char*>(histogram) + offset), 1U);
#endif
    }
};

/// Each row starts at another column, which keeps the threads of a warp in different banks.
__device__ std::uint32_t sumOfRow(const std::uint32_t* histogram, std::uint32_t row) {
    std::uint32_t sum = 0;
    for (std::uint32_t step = 0; step < lanes; ++step)
        sum += histogram[(row * lanes) + ((row + step) % lanes)];
    return sum;
}

struct Atomically {
    static __device__ void raise(std::uint32_t& rank, std::uint32_t other) { atomicMax(&rank, other); }

    static __device__ void add(Total& counter, std::uint32_t other) {
        if (other != 0)
            atomicAdd(&counter, Total{other});
    }
};

struct MergeSummaries {
    __device__ LaunchSummary operator()(LaunchSummary first, const LaunchSummary& second) const {
        merge<Plainly>(first, second);
        return first;
    }
};

template <Element Type>
__global__ void __launch_bounds__(blockThreads, 2)
    reduceRange(const Stored<Type>* __restrict__ elements, std::uint32_t count, Slot* __restrict__ slot) {
    using BlockReduce = cub::BlockReduce<LaunchSummary, blockThreads>;
    __shared__ typename BlockReduce::TempStorage reduction;
    __shared__ std::uint32_t histogram[exponentCount * lanes];

    for (std::uint32_t row = 0; row < exponentCount; row += blockThreads / lanes)
        histogram[(row * lanes) + threadIdx.x] = 0;
    __syncthreads();

    Tally<LaneColumn> tally(LaneColumn{histogram, threadIdx.x % lanes});
    takeShare<Type>(elements, count, (blockIdx.x * blockThreads) + threadIdx.x, gridDim.x * blockThreads, tally);
    __syncthreads();

    if (threadIdx.x < exponentCount)
        Atomically::add(slot->byExponent[threadIdx.x], sumOfRow(histogram, threadIdx.x));
    const LaunchSummary summary = BlockReduce(reduction).Reduce(tally.summary(), MergeSummaries());
    if (threadIdx.x == 0)
        merge<Atomically>(slot->summary, summary);
}

template <Element Type>
Problem launch(const Stored<Type>* elements, std::uint32_t count, Slot* slot, std::uint32_t residentBlocks,
               cudaStream_t stream) {
    // A block costs a histogram to clear and sum, so each gets at least one full round of loads.
    constexpr std::uint32_t perRound = blockThreads * chunksInFlight * sizeof(Chunk) / sizeof(Stored<Type>);
    const std::uint32_t blocks = std::min((count + perRound - 1) / perRound, residentBlocks);
    void* arguments[] = {&elements, &count, &slot};
    return problemOf(cudaLaunchKernel(reduceRange<Type>, dim3(blocks), dim3(blockThreads), arguments, 0, stream));
}

} // namespace

Problem countResidentBlocks(int device, std::uint32_t* blocks) {
    int fewest = INT_MAX;
    for (const Element element : {Element::Float32, Element::Float16, Element::BFloat16}) {
        int perProcessor = 0;
        const Problem problem = withType(element, [&](auto type) {
            return problemOf(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                &perProcessor, reduceRange<decltype(type)::value>, blockThreads, 0));
        });
        if (problem)
            return problem;
        fewest = std::min(fewest, perProcessor);
    }
    int processors = 0;
    if (const Problem problem = problemOf(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device)))
        return problem;
    *blocks = static_cast<std::uint32_t>(processors * fewest);
    return *blocks == 0 ? "a block of the range kernel does not fit on this device" : nullptr;
}

Problem queueReduction(Element element, const void* data, std::size_t count, Slot* slot, std::uint32_t residentBlocks,
                       cudaStream_t stream) {
    return withType(element, [&](auto type) {
        using Type = decltype(type);
        return forEachLaunch<Type::value>(data, count, [&](const auto* elements, std::uint32_t part) {
            return launch<Type::value>(elements, part, slot, residentBlocks, stream);
        });
    });
}

} // namespace halfscope::cuda
