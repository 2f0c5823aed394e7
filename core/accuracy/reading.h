#pragma once

#include "core/accuracy/measure.h"

namespace halfscope {

/// What a measure shows for one output in one sample.
struct Reading {
    double figure = 0; ///< NaN if the converted output is not finite, or has another form.
    /// For logits: how many choices they make, and in how many both models put the same token on top.
    std::uint64_t choices = 0;
    std::uint64_t sameChoices = 0;
};

/// For each of a detector's boxes, whether either model sees an object in it. The other boxes are never used, and
/// wander at the slightest change.
using Detections = std::vector<bool>;

/// Empty unless the logits' last class stands for "no object", as in DETR.
Detections findDetections(const Array& wantedLogits, const Array& foundLogits);

/// For any measure but the max error, which depends on the other samples too.
Reading takeReading(Measure measure, const Array& wanted, const Array& found, const Detections& detections);

} // namespace halfscope
