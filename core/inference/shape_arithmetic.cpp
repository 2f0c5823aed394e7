#include "core/inference/shape_arithmetic.h"

#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include <cmath>

namespace halfscope {
namespace {

using Content = std::optional<Sizes>;

Sizes slice(const Sizes& sizes, std::int64_t start, std::int64_t end) {
    const auto place = [&](std::int64_t index) {
        return std::clamp<std::int64_t>(index < 0 ? index + std::ssize(sizes) : index, 0, std::ssize(sizes));
    };
    return {sizes.begin() + place(start), sizes.begin() + std::max(place(start), place(end))};
}

Content evaluateSlice(const Node& node, const Sizes& data, Knowledge& knowledge) {
    const bool inAttributes = node.inputs.size() == 1;
    const auto starts = inAttributes ? intsAttribute(*node.proto, "starts") : knowledge.integers(node.input(1));
    const auto ends = inAttributes ? intsAttribute(*node.proto, "ends") : knowledge.integers(node.input(2));
    const bool hasUnitStep =
        node.input(4) == none<ValueId> || knowledge.integers(node.input(4)) == std::vector<std::int64_t>{1};
    if (!starts || !ends || starts->size() != 1 || ends->size() != 1 || !hasUnitStep)
        return {};
    return slice(data, starts->front(), ends->front());
}

Content evaluateGather(const Node& node, const Sizes& data, Knowledge& knowledge) {
    const auto indices = knowledge.integers(node.input(1));
    if (!indices)
        return {};
    Sizes picked;
    for (const std::int64_t index : *indices) {
        if (index < -std::ssize(data) || index >= std::ssize(data))
            return {};
        picked.push_back(data[index < 0 ? index + std::ssize(data) : index]);
    }
    return picked;
}

Content evaluateConcat(const Node& node, Knowledge& knowledge) {
    Sizes joined;
    for (const ValueId input : node.inputs) {
        if (const Sizes* part = knowledge.content(input)) {
            joined.insert(joined.end(), part->begin(), part->end());
            continue;
        }
        const auto shape = knowledge.shape(input);
        if (!shape || shape->size() != 1 || !shape->front().is(1))
            return {};
        joined.push_back(knowledge.algebra().unknownInteger());
    }
    return joined;
}

/// Constants are read as doubles, which round larger integers.
bool isExact(const Size& size) {
    return std::abs(static_cast<double>(size.factor)) < 0x1p53;
}

Size combine(const Node& node, const Sizes& operands, Knowledge& knowledge) {
    SizeAlgebra& algebra = knowledge.algebra();
    if (!node.is("Where") && !std::ranges::all_of(operands, isExact))
        return algebra.unknownInteger();
    const Size& left = operands[0];
    const Size& right = operands[1];
    const bool bothFixed = left.isFixed() && right.isFixed();
    if (node.is("Add") || node.is("Sub"))
        return node.is("Add") ? algebra.add(left, right) : algebra.subtract(left, right);
    if (node.is("Mul"))
        return algebra.multiply(left, right);
    if (node.is("Div"))
        return algebra.divide(left, right);
    if (node.is("Mod") && bothFixed && left.factor >= 0 && right.factor > 0)
        return {left.factor % right.factor};
    if (node.is("Where") && left.isFixed())
        return operands[left.factor != 0 ? 1 : 2];
    // Exporters compare each size of an Expand's target with -1.
    if (node.is("Equal") && (bothFixed || left == right || (right.is(-1) && algebra.least(left) >= 0)))
        return {left == right ? 1 : 0};
    return algebra.unknownInteger();
}

Content evaluateElementwise(const Node& node, Knowledge& knowledge) {
    if (node.inputs.size() != (node.is("Where") ? 3 : 2))
        return {};
    std::size_t length = 1;
    for (const ValueId input : node.inputs) {
        const Sizes* content = knowledge.content(input);
        if (!content || (content->size() != 1 && length != 1 && content->size() != length))
            return {};
        length = content->size() == 1 ? length : content->size();
    }
    Sizes result;
    for (std::size_t index = 0; index < length; ++index) {
        Sizes operands;
        for (const ValueId input : node.inputs) {
            const Sizes& content = *knowledge.content(input);
            operands.push_back(content[content.size() == 1 ? 0 : index]);
        }
        result.push_back(combine(node, operands, knowledge));
    }
    return result;
}

bool holds(ElementType type, std::int64_t number) {
    if (!isInteger(type))
        return true;
    const bool isSigned = nameOf(type).starts_with("int");
    const double limit = std::ldexp(1.0, bitsOf(type) - (isSigned ? 1 : 0));
    return static_cast<double>(number) < limit && static_cast<double>(number) >= (isSigned ? -limit : 0);
}

Content evaluateFill(const Node& node, const Sizes& shape) {
    const auto* fill = findAttribute(*node.proto, "value");
    if (!fill || fill->t().data_type() != onnx::TensorProto::INT64 || shape.size() != 1 || !shape.front().isFixed() ||
        static_cast<std::uint64_t>(shape.front().factor) > Knowledge::longestContent)
        return {};
    std::int64_t number = fill->t().int64_data().empty() ? 0 : fill->t().int64_data(0);
    fill->t().raw_data().copy(reinterpret_cast<char*>(&number), sizeof number);
    return Sizes(shape.front().factor, Size{number});
}

Content evaluate(const Node& node, Knowledge& knowledge) {
    if (readsOnlyShape(node)) {
        const auto shape = knowledge.shape(node.input(0));
        if (shape && node.is("Size"))
            return Sizes{knowledge.algebra().product(*shape)};
        return shape ? slice(*shape, intAttribute(*node.proto, "start", 0), intAttribute(*node.proto, "end", INT32_MAX))
                     : Content();
    }
    if (node.is("Concat"))
        return evaluateConcat(node, knowledge);
    if (isAnyOf(node, {"Add", "Sub", "Mul", "Div", "Mod", "Equal", "Where"}))
        return evaluateElementwise(node, knowledge);
    const Sizes* data = knowledge.content(node.input(0));
    if (!data)
        return {};
    const std::int64_t castTo = node.is("Cast") ? intAttribute(*node.proto, "to", 0) : 0;
    if (isAnyOf(node, {"Identity", "Squeeze", "Unsqueeze", "Reshape"}) || castTo == onnx::TensorProto::INT64 ||
        castTo == onnx::TensorProto::INT32)
        return *data;
    if (node.is("Gather"))
        return evaluateGather(node, *data, knowledge);
    if (node.is("Slice"))
        return evaluateSlice(node, *data, knowledge);
    if (node.is("ConstantOfShape"))
        return evaluateFill(node, *data);
    if (node.is("Neg") && data->size() == 1)
        return Sizes{knowledge.algebra().multiply(data->front(), {-1})};
    if (node.is("ReduceProd") && intAttribute(*node.proto, "noop_with_empty_axes", 0) == 0)
        return Sizes{knowledge.algebra().product(*data)};
    return {};
}

} // namespace

std::optional<Sizes> evaluateShapeArithmetic(const Node& node, Knowledge& knowledge) {
    const auto& output = knowledge.type(node.output(0)).tensor_type();
    if (isFloat(static_cast<ElementType>(output.elem_type())) || !output.has_shape() || output.shape().dim_size() > 1)
        return {};
    Content content = evaluate(node, knowledge);
    const auto wrapsAround = [type = static_cast<ElementType>(output.elem_type())](const Size& size) {
        return size.isFixed() && type != ElementType::Int64 && !holds(type, size.factor);
    };
    return content && content->size() <= Knowledge::longestContent && std::ranges::none_of(*content, wrapsAround)
               ? content
               : Content();
}

} // namespace halfscope
