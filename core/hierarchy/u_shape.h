#pragma once

#include "core/hierarchy/outline.h"

namespace halfscope {

/// Sets `levels` and `arm` in each group that holds much of the model, and whose skip connections nest around
/// operators that enlarge a picture.
void findUShapes(const Model& model, Outline& outline);

} // namespace halfscope
