#include "core/rewrite/fusion/matcher.h"

#include <cmath>

namespace halfscope {
namespace {

/// Looking further through idle nodes from each of a chain would take quadratic time.
constexpr int mostIdleSteps = 32;

bool isOneOf(const Node& node, std::initializer_list<std::string_view> ops) {
    return node.schema && node.output(0) != none<ValueId> &&
           (ops.size() == 0 || std::ranges::find(ops, node.op) != ops.end());
}

} // namespace

bool isIdle(const Draft& draft, const Node& node) {
    if (!isAnyOf(node, {"Identity", "Cast"}) || node.input(0) == none<ValueId> || node.output(0) == none<ValueId>)
        return false;
    const ElementType type = draft.values[node.input(0)].type.element;
    return type != ElementType::Unknown && type == draft.values[node.output(0)].type.element;
}

bool isSameShape(const Shape& first, const Shape& second) {
    return !first.empty() && std::ranges::equal(first, second, isSameSize);
}

bool isNear(double found, double wanted) {
    return std::abs(found - wanted) <= 5e-4 * std::abs(wanted);
}

bool isOneInFloat32(double product) {
    return std::abs(product - 1) <= 1e-6;
}

ValueId Matcher::source(ValueId value) const {
    for (int step = 0; step < mostIdleSteps && value != none<ValueId>; ++step) {
        const NodeId producer = m_draft.values[value].producer;
        if (producer == none<NodeId> || !isIdle(m_draft, m_draft.nodes[producer]))
            break;
        value = m_draft.nodes[producer].input(0);
    }
    return value;
}

const Node* Matcher::producer(ValueId value, std::initializer_list<std::string_view> ops) const {
    value = source(value);
    if (value == none<ValueId> || m_draft.values[value].producer == none<NodeId>)
        return nullptr;
    const Node& node = m_draft.nodes[m_draft.values[value].producer];
    return node.graph == root().graph && isOneOf(node, ops) ? &node : nullptr;
}

const Node* Matcher::reader(ValueId value, std::initializer_list<std::string_view> ops) const {
    for (std::vector<ValueId> open{value}; !open.empty();) {
        const Value& read = m_draft.values[open.back()];
        open.pop_back();
        for (const Use& use : read.uses) {
            const Node& node = m_draft.nodes[use.node];
            if (node.graph == root().graph && isIdle(m_draft, node))
                open.push_back(node.output(0));
            else if (node.graph == root().graph && isOneOf(node, ops))
                return &node;
        }
    }
    return nullptr;
}

const Node* Matcher::claim(const Node* node, std::string_view role) {
    if (node)
        m_claims.push_back({idOf(*node), role});
    return node;
}

bool Matcher::hasOneReader(ValueId value) const {
    const auto isPrivate = [&](ValueId each) {
        return m_draft.values[each].uses.size() == 1 && !m_draft.values[each].isGraphOutput;
    };
    return isPrivate(value) && isPrivate(source(value));
}

ValueId Matcher::otherOperand(const Node& node, ValueId value) const {
    if (node.inputs.size() != 2)
        return none<ValueId>;
    if (isSame(node.inputs[0], value))
        return node.inputs[1];
    return isSame(node.inputs[1], value) ? node.inputs[0] : none<ValueId>;
}

std::optional<std::pair<ValueId, double>> Matcher::scaled(const Node& node) const {
    for (const std::size_t slot : {1, 0}) {
        const bool scales = node.is("Mul") || (node.is("Div") && slot == 1);
        if (const std::optional<double> number = scalarFor(node.input(slot), node.input(1 - slot)); scales && number)
            return std::pair(node.input(1 - slot), node.is("Mul") ? *number : 1 / *number);
    }
    return {};
}

std::optional<std::pair<ValueId, ValueId>> Matcher::biased(const Node* node) const {
    for (const std::size_t slot : {1, 0})
        if (node && node->is("Add") && isVectorAlong(node->input(slot), node->input(1 - slot), -1))
            return std::pair(node->input(1 - slot), node->input(slot));
    return {};
}

ValueId Matcher::wholeOf(ValueId value, std::int64_t half) const {
    const Node* cut = producer(value, {"Slice", "Split"});
    const std::int64_t width = cut ? sizeOf(cut->input(0), -1) : 0;
    if (width <= 0 || sizeOf(value, -1) * 2 != width)
        return none<ValueId>;
    if (cut->is("Split"))
        return cut->outputs.size() == 2 && isSame(cut->outputs[half], value) ? cut->input(0) : none<ValueId>;
    const Integers start = integers(cut->input(1)).value_or(Integers());
    const bool isPlain = cut->input(4) == none<ValueId> || integers(cut->input(4)) == Integers{1};
    return isPlain && start.size() == 1 && (start[0] < 0 ? start[0] + width : start[0]) == half * width / 2
               ? cut->input(0)
               : none<ValueId>;
}

Shape Matcher::shapeOf(ValueId value) const {
    return value == none<ValueId> ? Shape() : m_draft.values[value].type.shape.value_or(Shape());
}

std::int64_t Matcher::sizeOf(ValueId value, std::int64_t axis) const {
    const Shape shape = shapeOf(value);
    axis += axis < 0 ? std::ssize(shape) : 0;
    return axis >= 0 && axis < std::ssize(shape) ? shape[axis].size : -1;
}

std::optional<double> Matcher::scalar(ValueId value) const {
    if (value == none<ValueId>)
        return {};
    const std::optional<Numbers>& numbers = m_draft.numbers[value];
    return numbers && numbers->size() == 1 ? std::optional(numbers->front()) : std::nullopt;
}

std::optional<double> Matcher::scalarFor(ValueId value, ValueId data) const {
    return shapeOf(value).size() <= shapeOf(data).size() ? scalar(value) : std::nullopt;
}

std::optional<Integers> Matcher::integers(ValueId value) const {
    if (value == none<ValueId> || isFloat(m_draft.values[value].type.element))
        return {};
    const std::optional<Numbers>& numbers = m_draft.numbers[value];
    if (!numbers)
        return {};
    Integers all;
    for (const double number : *numbers)
        all.push_back(static_cast<std::int64_t>(std::clamp(number, -0x1p62, 0x1p62)));
    return all;
}

const onnx::TensorProto* Matcher::weight(ValueId value) const {
    value = source(value);
    return value == none<ValueId> || m_draft.values[value].canBeFed ? nullptr : m_draft.values[value].constant;
}

bool Matcher::isVectorAlong(ValueId value, ValueId data, std::int64_t axis) const {
    const auto rank = std::ssize(shapeOf(data));
    const std::int64_t size = sizeOf(data, axis);
    return weight(value) && size > 0 && std::ssize(shapeOf(value)) <= rank &&
           sizeOf(value, axis < 0 ? axis : axis - rank) == size &&
           m_draft.values[value].type.elementCount() == static_cast<std::uint64_t>(size);
}

Integers Matcher::axesOf(const Node& node, std::size_t slot) const {
    return integers(node.input(slot)).value_or(intsAttribute(*node.proto, "axes"));
}

} // namespace halfscope
