#pragma once

#include "core/model/tensor_store.h"

namespace halfscope {

/// Gets a piece of `tensors[index]`. It is called from several threads at once, in no fixed order.
using PieceSink = std::function<Result<>(std::size_t index, std::uint64_t offset, std::span<const std::byte> bytes)>;

/// Reads many tensors on several threads, in memory that does not depend on their sizes.
Result<> streamWeights(const TensorStore& store, std::span<const onnx::TensorProto* const> tensors,
                       std::string_view stage, const JobContext& job, const PieceSink& sink);

} // namespace halfscope
