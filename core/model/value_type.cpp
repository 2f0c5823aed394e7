#include "core/model/value_type.h"

#include "core/base/text.h"

#include "core/base/formatted.h"
#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

Dim dimOf(const onnx::TensorShapeProto::Dimension& dim) {
    if (dim.has_dim_value())
        return {.size = std::max<std::int64_t>(dim.dim_value(), -1)};
    const bool anonymous = dim.dim_param().find(anonymousSymbol) != std::string::npos;
    return {.symbol = anonymous ? "" : dim.dim_param()};
}

} // namespace

std::optional<std::uint64_t> ValueType::elementCount() const {
    if (!shape)
        return {};
    std::uint64_t count = 1;
    for (const Dim& dim : *shape) {
        if (!dim.isFixed())
            return {};
        count *= static_cast<std::uint64_t>(dim.size);
    }
    return count;
}

ValueType valueTypeOf(const onnx::TypeProto& type) {
    using enum ValueType::Kind;
    if (type.has_tensor_type()) {
        ValueType tensor{Tensor, static_cast<ElementType>(type.tensor_type().elem_type())};
        if (type.tensor_type().has_shape()) {
            Shape& shape = tensor.shape.emplace();
            shape.reserve(type.tensor_type().shape().dim_size());
            for (const auto& dim : type.tensor_type().shape().dim())
                shape.push_back(dimOf(dim));
        }
        return tensor;
    }
    if (type.has_sequence_type()) {
        const ValueType item = valueTypeOf(type.sequence_type().elem_type());
        return item.isTensor() ? ValueType{Sequence, item.element} : ValueType{Other};
    }
    if (type.has_optional_type()) {
        const ValueType item = valueTypeOf(type.optional_type().elem_type());
        if (item.isTensor() || item.kind == Sequence)
            return {item.isTensor() ? Optional : OptionalSequence, item.element};
    }
    return {type.value_case() == onnx::TypeProto::VALUE_NOT_SET ? Unknown : Other};
}

void setElementType(onnx::TypeProto& type, ElementType element) {
    if (type.has_sequence_type())
        setElementType(*type.mutable_sequence_type()->mutable_elem_type(), element);
    else if (type.has_optional_type())
        setElementType(*type.mutable_optional_type()->mutable_elem_type(), element);
    else
        type.mutable_tensor_type()->set_elem_type(static_cast<std::int32_t>(element));
}

std::string describeShape(const std::optional<Shape>& shape) {
    if (!shape)
        return "?";
    std::vector<std::string> dims;
    for (const Dim& dim : *shape) {
        if (dim.isFixed())
            dims.push_back(std::to_string(dim.size));
        else
            dims.push_back(dim.symbol.empty() ? "?" : printable(dim.symbol));
    }
    return dims.empty() ? "scalar" : join(dims, " × ");
}

std::string describeType(const ValueType& type) {
    switch (type.kind) {
    case ValueType::Kind::Tensor: return nameOf(type.element);
    case ValueType::Kind::Sequence: return "sequence of " + nameOf(type.element);
    case ValueType::Kind::Optional: return "optional " + nameOf(type.element);
    case ValueType::Kind::OptionalSequence: return "optional sequence of " + nameOf(type.element);
    case ValueType::Kind::Other: return "other";
    case ValueType::Kind::Unknown: break;
    }
    return "unknown";
}

std::string schemaTypeName(const ValueType& type, ElementType element) {
    using enum ValueType::Kind;
    std::string name = formatted("tensor({})", schemaNameOf(element));
    if (type.kind == Sequence || type.kind == OptionalSequence)
        name = formatted("seq({})", name);
    if (type.kind == Optional || type.kind == OptionalSequence)
        name = formatted("optional({})", name);
    return name;
}

} // namespace halfscope
