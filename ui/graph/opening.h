#pragma once

// Which groups open, and what a model's first picture shows.

#include "core/explore/item_facts.h"
#include "ui/graph/scene.h"

namespace halfscope::ui {

/// Opens the groups that are all there is to see, such as "encoder" in a model that has nothing else.
Expansion openingExpansion(const Outline& outline, const OutlineFacts& facts);

/// A layer opens beside its stack, in place of any other. Returns whether that changes anything, like the next.
bool openGroup(const Outline& outline, ItemId group, Expansion& expansion);
/// Opens what hides an item. Of a stack, that is only the item's layer.
bool openPathTo(const Outline& outline, ItemId item, Expansion& expansion);

/// The place to start reading a scene that is too large to show whole: its U, or its closed box with the most nodes.
QRectF heartOf(const Scene& scene, const OutlineFacts& facts);

} // namespace halfscope::ui
