#pragma once

#include "core/model/element_type.h"
#include <set>
#include <string>

namespace halfscope {

struct FusionOptions {
    std::set<std::string> rules;
    bool raisesOpset = false;
    /// The ids of the matches that are switched off.
    std::set<std::string> skipped;
    /// If set, the one match to apply besides the clean-up.
    std::string onlyMatch;
    /// The constants whose DequantizeLinear is folded. Accelerators have no kernels for these types.
    std::set<ElementType> dequantized{ElementType::Int16, ElementType::UInt16, ElementType::Int32};

    bool operator==(const FusionOptions&) const = default;
};

} // namespace halfscope
