#pragma once

#include "gpu/cuda/tally.h"

#include <cuda_runtime_api.h>

namespace halfscope::cuda {

inline Problem problemOf(cudaError_t status) {
    return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

/// How many blocks `device`, which must be current, runs at once. Also loads the kernels, which CUDA would otherwise
/// do in the first launch, and so fails on a device that they were not compiled for.
Problem countResidentBlocks(int device, std::uint32_t* blocks);

/// Queues the reduction of a tensor into `slot`, both in device memory. Any number of streams may share a slot.
Problem queueReduction(Element element, const void* data, std::size_t count, Slot* slot, std::uint32_t residentBlocks,
                       cudaStream_t stream);

} // namespace halfscope::cuda
