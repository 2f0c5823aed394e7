#pragma once

#include "core/model/value_type.h"

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

namespace halfscope {

/// The types that a kernel takes for one type variable.
struct TypeConstraint {
    std::string_view variable;
    /// A bit for each element type.
    std::uint64_t tensors = 0;
    std::uint64_t sequences = 0;

    [[nodiscard]] bool allows(ValueType::Kind kind, ElementType element) const;
};

struct Kernel {
    int firstVersion = 0;
    int lastVersion = 0;
    std::vector<TypeConstraint> constraints;
    /// A bit for each slot that stays in main memory although the kernel runs on the device.
    std::uint64_t hostInputs = 0;
    std::uint64_t hostOutputs = 0;
};

inline bool hasSlot(std::uint64_t mask, std::size_t slot) {
    return slot < 64 && (mask >> slot & 1) != 0;
}

/// The kernels of one execution provider in one release of ONNX Runtime.
class KernelTable {
public:
    /// `text` must outlive the table. Its columns: domain, op, first and last version, type constraints, host inputs,
    /// host outputs.
    explicit KernelTable(std::string_view text);

    [[nodiscard]] std::span<const Kernel> kernelsOf(std::string_view domain, std::string_view op) const;

private:
    std::map<std::pair<std::string_view, std::string_view>, std::vector<Kernel>> m_kernels;
};

} // namespace halfscope
