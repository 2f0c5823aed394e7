#pragma once

#include "core/base/job.h"
#include "core/base/staged_file.h"
#include "core/export/apply_plan.h"
#include "core/model/tensor_store.h"

#include <optional>

namespace halfscope {

/// Smaller tensors stay inside the model, where ONNX Runtime's shape inference can read them.
inline constexpr std::uint64_t smallestExternal = 1024;

/// Where a weight may start. Runtimes map weights, which takes whole pages; Windows maps in steps of 64 KiB.
std::uint64_t alignedOffset(std::uint64_t offset, std::uint64_t size);

struct WrittenWeights {
    /// Not yet committed. Nothing if the weights are small enough to go inside the model.
    std::optional<StagedFile> dataFile;
    /// What the narrowed tensors held, measured on the way.
    std::vector<std::pair<ValueId, Range>> ranges;
};

/// Streams the data of each tensor in `model` to its new home, and points the tensor there.
Result<WrittenWeights> writeWeights(onnx::ModelProto& model, const NarrowedTensors& narrowed, ElementType half,
                                    const TensorStore& store, const std::filesystem::path& dataPath,
                                    const JobContext& job);

} // namespace halfscope
