#pragma once

#include "core/ranges/range_table.h"
#include "core/rewrite/rescale/scale_laws.h"

namespace halfscope {

/// The exponents of a model. Those that are not listed are zero.
struct Scales {
    struct OfConstant {
        Operand operand;
        int exponent = 0;
    };

    IdVector<ValueId, int> ofActivation;
    std::vector<OfConstant> ofConstants;
    /// For each class that is scaled, its largest tensor and how many it has.
    std::vector<std::pair<ValueId, std::size_t>> streams;
};

/// The smallest exponents that give the large tensors room in float16, as far as the small ones can bear it.
Scales chooseScales(const Model& model, const RangeTable& ranges, const ScaleLaws& laws);

} // namespace halfscope
