#pragma once

#include "core/model/element_type.h"
#include <optional>
#include <set>
#include <string>

namespace halfscope {

/// How a model is rewritten before its precisions are decided.
struct FusionOptions {
    std::set<std::string> rules;
    bool raisesOpset = false;
    /// The ids of the matches that are switched off.
    std::set<std::string> skipped;
    /// The same for those that convert() has found not to pay. A project does not keep these.
    std::set<std::string> unpaying;
    /// If set, the one match to apply besides the clean-up.
    std::string onlyMatch;
    /// The constants whose DequantizeLinear is folded. Accelerators have no kernels for these types.
    std::set<ElementType> dequantized{ElementType::Int16, ElementType::UInt16, ElementType::Int32};
    /// Whether attention may take the packed form that the CPU loads, and then fails on.
    bool packsForCuda = true;
    /// With this, the rule `masks` may change rows that are wholly masked. Only half precision makes that necessary, so
    /// convert() sets it.
    std::optional<double> maskFloor;
    /// Whether the fusions are followed by rescaling.
    bool rescales = false;

    bool operator==(const FusionOptions&) const = default;
};

} // namespace halfscope
