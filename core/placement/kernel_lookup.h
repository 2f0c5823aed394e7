#pragma once

#include "core/model/model.h"
#include "core/placement/kernel_table.h"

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

/// Whether the CPU provider runs it, if need be in float32 between Casts, which the runtime adds for float16 alone.
bool runsOnCpu(const Release& release, Signature signature);

/// Why the CUDA provider declines a node that it has a kernel for, or nothing if it does not.
std::string_view cudaRefusal(const Model& model, const Node& node);

} // namespace halfscope
