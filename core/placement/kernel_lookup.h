#pragma once

#include "core/model/model.h"
#include "core/placement/kernel_table.h"

namespace halfscope {

/// One input or output of a node, as the runtime will see it.
struct Argument {
    ValueId value = none<ValueId>;
    bool isOtherForm = false; ///< The value's second precision.
    ElementType element = ElementType::Unknown;
};

/// Null if the CUDA provider has no kernel for the node's revision and types.
const Kernel* findCudaKernel(const Model& model, const Node& node, std::span<const Argument> inputs,
                             std::span<const Argument> outputs);

/// Why the provider declines a node that it has a kernel for, or nothing if it does not.
std::string_view cudaRefusal(const Node& node);

} // namespace halfscope
