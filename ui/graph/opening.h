#pragma once

// What a model's first picture shows.

#include "core/explore/item_facts.h"
#include "ui/graph/scene.h"

namespace halfscope::ui {

/// Opens the groups that are all there is to see, such as "encoder" in a model that has nothing else.
Expansion openingExpansion(const Outline& outline, const OutlineFacts& facts);

/// The place to start reading a scene that is too large to show whole: its U, or its closed box with the most nodes.
QRectF heartOf(const Scene& scene, const OutlineFacts& facts);

} // namespace halfscope::ui
