#pragma once

#include "core/cost/estimate.h"

namespace halfscope {

enum class Policy : std::uint8_t {
    Legal,            ///< Every legal node runs on the GPU, which takes no pin.
    Faster,           ///< Only those that are faster there by themselves.
    FasterWithCopies, ///< The split with the least time, copies included.
};

/// Pins to the CPU for the nodes that the policy takes off the GPU.
std::vector<Pin> suggestPins(const Model& model, const Placement& placement, const Work& work, const Machine& machine,
                             Policy policy);

} // namespace halfscope
