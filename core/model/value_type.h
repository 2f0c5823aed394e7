#pragma once

#include "core/model/element_type.h"
#include "core/model/onnx_fwd.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace halfscope {

/// A size, a symbol such as "2*batch", or neither.
struct Dim {
    std::int64_t size = -1;
    std::string symbol;
    /// Equal for open sizes that inference found to be equal, named or not. Zero if nothing is known.
    std::uint32_t identity = 0;
    bool mayBeZero = false; ///< For an open size.

    [[nodiscard]] bool isFixed() const { return size >= 0; }
    bool operator==(const Dim&) const = default;
};

/// Whether both are known to be equal on every run.
inline bool isSameSize(const Dim& first, const Dim& second) {
    return first.isFixed() ? first.size == second.size : first.identity != 0 && first.identity == second.identity;
}

using Shape = std::vector<Dim>;

struct ValueType {
    enum class Kind : std::uint8_t { Unknown, Tensor, Sequence, Optional, OptionalSequence, Other };

    Kind kind = Kind::Unknown;
    ElementType element = ElementType::Unknown; ///< For a container, that of the tensors inside.
    std::optional<Shape> shape;

    [[nodiscard]] bool isTensor() const { return kind == Kind::Tensor; }
    [[nodiscard]] bool isTensorOf(ElementType type) const { return isTensor() && element == type; }
    /// Known when every dimension is fixed.
    [[nodiscard]] std::optional<std::uint64_t> elementCount() const;
};

/// Symbols that start with this stand for sizes that inference could not name.
inline constexpr char anonymousSymbol = '?';

ValueType valueTypeOf(const onnx::TypeProto& type);

/// Sets the element type of a tensor, or of the tensors in a container.
void setElementType(onnx::TypeProto& type, ElementType element);

/// "batch×4×64×64", "scalar", or "?" for an unknown rank.
std::string describeShape(const std::optional<Shape>& shape);
/// "float32", "sequence of float32".
std::string describeType(const ValueType& type);
/// The type as schemas spell it, with `element` inside: "seq(tensor(float16))".
std::string schemaTypeName(const ValueType& type, ElementType element);

} // namespace halfscope
