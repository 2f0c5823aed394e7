#pragma once

#include "core/model/element_type.h"
#include <array>
#include <set>
#include <string>
#include <string_view>

namespace halfscope {

enum class FusionTarget : std::uint8_t {
    Cuda, ///< ONNX Runtime's own operators, at the sizes that their CUDA kernels take.
    Cpu,  ///< Only what its CPU provider runs.
    Onnx, ///< Only standard operators.
};

/// As `--target` spells them.
inline constexpr std::array<std::string_view, 3> fusionTargetKeys{"cuda", "cpu", "onnx"};

struct FusionOptions {
    std::set<std::string> rules;
    FusionTarget target = FusionTarget::Cuda;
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
