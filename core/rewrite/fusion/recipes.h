#pragma once

// Weights that are made from others while the export is written.

#include "core/rewrite/fusion/patch.h"

namespace halfscope {

/// The axes in another order. If the first stays first, it is made a few rows at a time.
Recipe transposedWeight(const onnx::TensorProto& weight, const Integers& order);

/// Matrices or vectors of one shape, side by side: each row is cut into `groups`, and these take turns.
Recipe packedWeights(const std::vector<const onnx::TensorProto*>& weights, std::int64_t groups);

/// A BatchNormalization's constants. A frozen one has only the first two.
struct BatchNorm {
    std::array<const onnx::TensorProto*, 4> scaleBiasMeanVariance;
    double epsilon = 0;
};

/// The weight and the bias of a Conv that does the normalization too. `bias` may be null.
Recipe normalizedKernel(const onnx::TensorProto& kernel, const BatchNorm& norm);
Recipe normalizedBias(const onnx::TensorProto* bias, const BatchNorm& norm, ElementType type);

/// `zero` may be null. The scales change after each `run` elements, and start over at their end.
Recipe dequantizedWeight(const onnx::TensorProto& quantized, const onnx::TensorProto& scale,
                         const onnx::TensorProto* zero, std::uint64_t run);

} // namespace halfscope
