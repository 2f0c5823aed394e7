#pragma once

#include "core/model/half_format.h"
#include "core/placement/kernel_table.h"
#include "core/placement/pins.h"
#include "core/precision/block_list.h"
#include "core/precision/fusion_options.h"

namespace halfscope {

/// What the user decides about a conversion.
struct PlanOptions {
    BlockList blockList;
    float threshold = float16.defaultThreshold;
    bool convertsInterface = false; ///< Whether the model's inputs and outputs take the type of `format`.
    /// The same for single ones, by id.
    std::map<std::string, bool, std::less<>> convertsEnd;
    Format format = Format::Fp16;

    /// The ONNX Runtime whose kernels count.
    std::string release{Release::names.front()};
    /// Whether a node stays float32 rather than lose its CUDA kernel.
    bool keepsKernels = true;
    PinList pins;
    /// makePlan() ignores these: it is given the model that they make.
    FusionOptions fusion;
    /// For the rules that fusing derived from other nodes: by node id, what to say in place of the rule.
    struct Inherited {
        std::string kind; ///< As `risks --json` spells it. Empty unless a risk is behind it.
        std::string reason;

        bool operator==(const Inherited&) const = default;
    };
    std::map<std::string, Inherited, std::less<>> inherited;

    bool operator==(const PlanOptions&) const = default;
};

} // namespace halfscope
