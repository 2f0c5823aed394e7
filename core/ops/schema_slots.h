#pragma once

#include "core/model/model.h"

#include <string_view>

namespace halfscope {

enum class Side : std::uint8_t { Input, Output };

/// What a schema says about one input or output of a node.
/// With no schema or no such slot, it has no name and allows nothing.
class SlotRule {
public:
    SlotRule(const onnx::OpSchema* schema, Side side, std::size_t slot)
        : m_schema(schema), m_side(side), m_slot(slot) {}
    SlotRule(const Node& node, Side side, std::size_t slot) : SlotRule(node.schema, side, slot) {}

    [[nodiscard]] std::string_view name() const;
    /// Slots with the same non-empty variable have the same type.
    [[nodiscard]] std::string_view typeVariable() const;
    /// The same, also for a variadic slot whose arguments may differ in type.
    [[nodiscard]] std::string_view typeString() const;
    /// Whether it takes a type such as "tensor(float16)".
    [[nodiscard]] bool allows(const std::string& type) const;
    /// The element type, if it takes exactly one kind of tensor.
    [[nodiscard]] ElementType onlyType() const;

private:
    const onnx::OpSchema* m_schema;
    Side m_side;
    std::size_t m_slot;
};

/// The opset in which the operator last changed, or 0 with no schema.
int versionOf(const onnx::OpSchema* schema);
/// The version of ONNX's own domain that the model imports, or 0.
int opsetOf(const Model& model);
bool isDefinedByFunction(const onnx::OpSchema* schema);
/// Whether the node, left as it is, means the same at a later opset.
bool keepsMeaningAt(const Node& node, int opset);
/// The operator's documentation, as Markdown.
std::string_view documentationOf(const Node& node);

} // namespace halfscope
