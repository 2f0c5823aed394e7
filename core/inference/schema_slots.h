#pragma once

#include "core/model/model.h"

#include <string_view>

namespace halfscope {

enum class Side : std::uint8_t { Input, Output };

/// What a schema says about one input or output of a node.
/// With no schema or no such slot, it has no name and allows nothing.
class SlotRule {
public:
    SlotRule(const Node& node, Side side, std::size_t slot) : m_schema(node.schema), m_side(side), m_slot(slot) {}

    [[nodiscard]] std::string_view name() const;
    /// Slots with the same non-empty variable have the same type.
    [[nodiscard]] std::string_view typeVariable() const;
    /// Whether it takes a type such as "tensor(float16)".
    [[nodiscard]] bool allows(const std::string& type) const;
    /// The element type, if it takes exactly one kind of tensor.
    [[nodiscard]] ElementType onlyType() const;

private:
    const onnx::OpSchema* m_schema;
    Side m_side;
    std::size_t m_slot;
};

/// The opset in which the node's operator last changed, or 0 with no schema.
int schemaVersionOf(const Node& node);
/// The schema of a standard operator at the model's opset, or null.
const onnx::OpSchema* findSchema(const Model& model, const std::string& op);
bool isDefinedByFunction(const Node& node);
/// The operator's documentation, as Markdown.
std::string_view documentationOf(const Node& node);

} // namespace halfscope
