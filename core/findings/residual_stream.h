#pragma once

// The residual stream is the tensor that a model's blocks hand on, each adding its result to it. It is found from the
// graph's structure, never from names.

#include "core/ranges/range_table.h"

namespace halfscope {

enum class JoinId : std::uint32_t {};

/// A sum of a tensor and of what a block has made of that tensor.
struct Join {
    NodeId node = none<NodeId>; ///< An Add, or a fused norm that adds first.
    ValueId sum = none<ValueId>;
    ValueId carried = none<ValueId>; ///< The operand that went around the block.
    ValueId added = none<ValueId>;
    NodeId maker = none<NodeId>;    ///< The block's last product or convolution.
    JoinId previous = none<JoinId>; ///< On the same stream.
    /// Whether its stream branches off another, as that of a transformer inside a UNet does.
    bool isNested = false;
};

struct ResidualStreams {
    /// What a value has to do with the streams.
    struct Trace {
        JoinId join = none<JoinId>;  ///< The last one upstream.
        std::uint32_t products = 0;  ///< Those between that and the value.
        JoinId feeds = none<JoinId>; ///< Set from a join's maker to the join.
    };

    IdVector<JoinId, Join> joins; ///< In flow order.
    IdVector<ValueId, Trace> traces;
};

/// The ranges only supply shapes.
ResidualStreams findResidualStreams(const Model& model, const RangeTable& ranges);

} // namespace halfscope
