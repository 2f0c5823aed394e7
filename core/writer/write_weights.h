#pragma once

#include "core/base/job.h"
#include "core/base/staged_file.h"
#include "core/reader/tensor_store.h"
#include "core/writer/apply_plan.h"

#include <optional>

namespace halfscope {

/// Smaller tensors stay inside the model, where ONNX Runtime's shape inference can read them.
inline constexpr std::uint64_t smallestExternal = 1024;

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
