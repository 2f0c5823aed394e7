#pragma once

// Questions about a node that its row in the operator table answers, or helps to.

#include "core/ops/op_info.h"

#include <algorithm>
#include <initializer_list>

namespace halfscope {

inline bool isAnyOf(const Node& node, std::initializer_list<std::string_view> standardOps) {
    return node.domain.empty() && std::ranges::find(standardOps, node.op) != standardOps.end();
}

inline bool movesData(const Node& node) {
    return has(node, Trait::MovesData);
}

inline bool readsOnlyShape(const Node& node) {
    return has(node, Trait::ReadsOnlyShape);
}

inline Sensitivity sensitivityOf(const Node& node) {
    return hasAny(node, {Trait::MovesData, Trait::Scatters, Trait::Casts}) ? Sensitivity::Keeps
                                                                           : infoOf(node).sensitivity;
}

/// It does the work of many operators in one kernel.
inline bool isFusedOp(std::string_view domain, std::string_view op) {
    return domain == microsoftDomain || infoOf(domain, op).traits.contains(Trait::Fused);
}

/// A Cast to the type that its input has already.
inline bool isIdleCast(const Model& model, const Node& node) {
    if (!node.is("Cast") || node.input(0) == none<ValueId> || node.output(0) == none<ValueId>)
        return false;
    const ElementType type = model.values[node.input(0)].type.element;
    return type != ElementType::Unknown && type == model.values[node.output(0)].type.element;
}

/// Whether the elements of input `slot` flow into the outputs, as against indices, shapes and axes that steer them.
inline bool carriesData(const Model& model, const Node& node, std::size_t slot) {
    const ValueId input = node.input(slot);
    if (input == none<ValueId> || readsOnlyShape(node) || (node.is("CastLike") && slot == 1))
        return false;
    return slot == 0 ? !node.is("Where") : isFloat(model.values[input].type.element);
}

} // namespace halfscope
