#pragma once

#include "core/hierarchy/outline.h"

#include <span>

namespace halfscope {

enum class Direction : std::uint8_t { Upstream, Downstream };

/// The items that data flows from, or to, when it passes `starts`; with those, and with the groups around them all.
/// Reading only a tensor's shape is no flow of data.
IdVector<ItemId, bool> trace(const Model& model, const Outline& outline, std::span<const ItemId> starts,
                             Direction direction);

} // namespace halfscope
