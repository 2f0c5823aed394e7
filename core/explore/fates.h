#pragma once

#include "core/convert/conversion.h"

namespace halfscope {

/// What the export does about a node's risk.
enum class Fate : std::uint8_t {
    Fine,  ///< It has none, or a fusion or a rescaling has cured it.
    Kept,  ///< It is kept in float32.
    Breaks ///< It runs in half precision all the same.
};

using Fates = IdVector<NodeId, Fate>;

/// For the nodes of the conversion's result.
Fates fatesOfResult(const Conversion& conversion);
/// For those of its source: each shares the fate of the node that does its work.
Fates fatesOfSource(const Conversion& conversion);

} // namespace halfscope
