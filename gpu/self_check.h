// Small runs on a device, judged by the same run on the CPU.
#pragma once

#include "gpu/session.h"

namespace halfscope {

Result<std::vector<Array>> runOnce(const Engine& engine, const RunnableModel& model, Sample& sample,
                                   const JobContext& job);

/// Fails unless the model's outputs on the device are the wanted ones, but for the order of float32 sums.
Result<> compareWith(const std::vector<Array>& wanted, const Engine& engine, const RunnableModel& model, Sample& sample,
                     const JobContext& job);

/// Fails unless the WebGPU adapter computes a small float32 model as the CPU does.
Result<> checkAdapter(const Engine& engine);

/// Fails unless the CUDA device launches a kernel, and hands a tensor back as it got it.
Result<> checkCopies(const Engine& engine);

} // namespace halfscope
