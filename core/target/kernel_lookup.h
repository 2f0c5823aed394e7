#pragma once

#include "core/model/model.h"
#include "core/target/kernel_table.h"

namespace halfscope {

/// The type at one input or output of a node. Nothing if it is omitted.
using SlotType = std::optional<std::pair<ValueType::Kind, ElementType>>;

/// A node as a provider sees it, whose schema and types may differ from the source model's.
struct Signature {
    const Node* node = nullptr;
    const onnx::OpSchema* schema = nullptr;
    std::vector<SlotType> inputs;
    std::vector<SlotType> outputs;
};

struct KernelMatch {
    const Kernel* kernel = nullptr;
    /// With no kernel: the type that those of this revision refuse. Unknown if the revision has none at all.
    ElementType refusedType = ElementType::Unknown;
};

KernelMatch findKernel(const KernelTable& table, const Signature& signature);

} // namespace halfscope
