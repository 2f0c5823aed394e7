#pragma once

#include "core/convert/conversion.h"
#include "core/cost/work.h"
#include "core/hierarchy/outline.h"

namespace halfscope {

/// What the nodes in and below an item hold and do.
struct ItemCost {
    std::uint64_t parameters = 0; ///< A shared weight counts for its first reader.
    double operations = 0;        ///< Floating-point operations in one run; a multiplication and an addition are two.
    double seconds = 0;           ///< Estimated for the export on the usual machine, copies aside.
};

struct OutlineCosts {
    IdVector<ItemId, ItemCost> ofItem;
    std::string basis; ///< The sizes that they hold for, as in Work.
};

/// `drawn` is the conversion's source or its result, and the outline is of its model.
OutlineCosts gatherCosts(const Conversion& conversion, const Stage& drawn, const Outline& outline,
                         const Work& drawnWork, const Work& resultWork);

} // namespace halfscope
