#pragma once

// A tensor with the exponent e holds its true values times 2^-e. These are the laws that operators put on exponents.

#include "core/model/model.h"

namespace halfscope {

/// An input or output of a node. Each use of a constant has an exponent of its own, so a constant needs its `use`.
struct Operand {
    ValueId value = none<ValueId>;
    Use use{none<NodeId>, 0};
};

struct ScaleLaws {
    /// The exponent of `result` is `times` that of `base`.
    struct Multiple {
        Operand result;
        Operand base;
        int times = 1;
    };

    /// The exponent of `result` is that of `first`, plus `sign` times that of `second`.
    struct Product {
        Operand result;
        Operand first;
        Operand second;
        int sign = 1;
    };

    /// Its input may have any exponent, if its epsilon is scaled by the square.
    struct Norm {
        NodeId node;
        float epsilon = 0;
    };

    std::vector<Operand> unscaled;
    std::vector<Multiple> multiples;
    std::vector<Product> products;
    std::vector<Norm> norms;
};

/// The terms of an addition, also of one inside a fused norm. None for any other node.
std::vector<ValueId> summedInputsOf(const Node& node);

/// An operator of which nothing is known sees true values, and so do the model's inputs and outputs.
ScaleLaws findScaleLaws(const Model& model);

} // namespace halfscope
