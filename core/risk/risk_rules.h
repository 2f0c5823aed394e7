#pragma once

// The rules behind assessRisks(). Each notes what it finds in `risks`.

#include "core/risk/risk.h"

namespace halfscope {

/// Values past the threshold or not finite, weights that do not fit, and attention masks.
void findLargeValues(const Model& model, const RangeTable& ranges, Risks& risks);
/// Sums that a GPU's kernel keeps in float16, though its inputs and outputs fit.
void findKernelSums(const Model& model, const RangeTable& ranges, const Target& target, Risks& risks);
/// Values that need finer steps, or smaller numbers, than the format has.
void findPrecisionNeeds(const Model& model, const RangeTable& ranges, Risks& risks);

inline bool isFloat32(const Model& model, ValueId value) {
    return value != none<ValueId> && model.values[value].type.element == ElementType::Float32;
}

/// Whether its elements are in the file, and so the same on every run.
inline bool isFixed(const Model& model, ValueId id) {
    return sourceOfElements(model, id) != nullptr;
}

} // namespace halfscope
