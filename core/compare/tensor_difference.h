#pragma once

#include "core/base/job.h"
#include "core/model/tensor_store.h"

namespace halfscope {

/// How the data of one tensor differs from another's.
struct TensorDifference {
    enum class Kind : std::uint8_t {
        Equal,  ///< Bit for bit; or if their float types differ, as far as the coarser one can tell.
        Scaled, ///< Likewise, once the first is multiplied by 2 to the power of `exponent`.
        Values,
        Reshaped,
        Unread,
    };

    Kind kind = Kind::Equal;
    int exponent = 0;
    /// The largest difference of two elements. Nothing where the elements are no ordinary numbers.
    std::optional<double> largest;
    std::string problem; ///< Why it is unread.
};

/// Whether both are read from the same bytes of one file, so that they are equal unread.
bool sharesData(const TensorStore& firstStore, const onnx::TensorProto& first, const TensorStore& secondStore,
                const onnx::TensorProto& second);

/// Reads both a window at a time. It fails only if it is cancelled.
Result<TensorDifference> compareTensors(const TensorStore& firstStore, const onnx::TensorProto& first,
                                        const TensorStore& secondStore, const onnx::TensorProto& second,
                                        const JobContext& job);

} // namespace halfscope
