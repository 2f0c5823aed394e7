#pragma once

#include "core/model/half_format.h"
#include "core/select/block_list.h"
#include "core/select/pins.h"
#include "core/target/target.h"

namespace halfscope {

/// What the user decides about precisions and devices.
struct PlanOptions {
    BlockList blockList;
    float threshold = float16.defaultThreshold;
    bool convertsInterface = false; ///< Whether the model's inputs and outputs take the type of `format`.
    /// The same for single ones, by id.
    std::map<std::string, bool, std::less<>> convertsEnd;
    Format format = Format::Fp16;

    std::string target{Target::keys().front()};
    /// The ONNX Runtime whose kernels count.
    std::string release{Release::names.front()};
    /// Whether a node stays float32 rather than lose its GPU's kernel.
    bool keepsKernels = true;
    PinList pins;

    /// With another half format, the threshold becomes that format's usual one.
    void setFormat(Format chosen) {
        if (&halfFormatOf(std::exchange(format, chosen)) != &halfFormatOf(chosen))
            threshold = halfFormatOf(chosen).defaultThreshold;
    }

    [[nodiscard]] const Target& namedTarget() const { return Target::named(target, release); }
    bool operator==(const PlanOptions&) const = default;
};

} // namespace halfscope
