#pragma once

#include "core/ops/runtime_schemas.h"
#include "core/rewrite/fusion/matcher.h"

namespace halfscope {

/// Writes a patch. The values that it returns can be used like the draft's, but only here.
class PatchBuilder {
public:
    explicit PatchBuilder(const Draft& draft) : m_draft(draft) {}

    Patch& patch() { return m_patch; }
    [[nodiscard]] const ValueType& typeOf(ValueId value) const;
    [[nodiscard]] Shape shapeOf(ValueId value) const { return typeOf(value).shape.value_or(Shape()); }
    /// That of `value`, with another shape.
    [[nodiscard]] ValueType typeLike(ValueId value, Shape shape) const {
        return {ValueType::Kind::Tensor, typeOf(value).element, std::move(shape)};
    }

    /// The draft's values whose elements it holds.
    [[nodiscard]] std::vector<ValueId> sourcesOf(ValueId value) const;

    /// `sources` are the values whose elements it holds.
    ValueId value(ValueType type, std::vector<ValueId> sources = {});
    /// Adds the node with one more output, in front, and returns that.
    ValueId add(Patch::NewNode node, ValueType type, std::vector<ValueId> sources = {});
    /// Adds a node that takes over `output`.
    void replaceBy(ValueId output, Patch::NewNode node) { replace(output, add(std::move(node), typeOf(output))); }
    void replace(ValueId from, ValueId to) { m_patch.replaced.emplace_back(from, to); }
    void requireOpset(int opset) { m_patch.opset = std::max(m_patch.opset, opset); }

    ValueId constant(ElementType type, const Integers& dims, const Numbers& numbers);
    ValueId integers(const Integers& numbers) {
        return constant(ElementType::Int64, {std::ssize(numbers)}, {numbers.begin(), numbers.end()});
    }
    /// A weight's data under other dimensions.
    ValueId reshapedWeight(ValueId weight, const Integers& dims);
    ValueId madeWeight(ElementType type, const Integers& dims, Recipe recipe, std::vector<ValueId> sources);

    ValueId transpose(ValueId input, const Integers& order);
    /// `target` is as Reshape takes it, and `shape` is what comes of it.
    ValueId reshape(ValueId input, const Integers& target, Shape shape);
    /// The size of an axis at run time, as a vector of one.
    ValueId sizeOf(ValueId input, std::size_t axis);
    ValueId concatenate(const std::vector<ValueId>& sizes);

private:
    const Draft& m_draft;
    Patch m_patch;
};

Shape fixedShape(const Integers& dims);

inline const Integers toChannelsLast{0, 2, 3, 1};
inline const Integers toChannelsFirst{0, 3, 1, 2};

} // namespace halfscope
