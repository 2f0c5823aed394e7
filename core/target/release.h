#pragma once

#include "core/target/kernel_lookup.h"

#include <array>

namespace halfscope {

/// What all providers of one release of ONNX Runtime share.
struct Release {
    /// Those that we have tables for. The first is the default.
    static constexpr std::array<std::string_view, 2> names{"1.32", "1.26"};

    std::string_view name;
    int newestOpset;
    KernelTable cpuKernels;

    /// The default one for a name that is not among `names`.
    static const Release& named(std::string_view name);

    /// Whether the CPU provider runs it, if need be in float32 between Casts, which the runtime adds for float16 alone.
    [[nodiscard]] bool runsOnCpu(Signature signature) const;
};

} // namespace halfscope
