#include "core/rewrite/fusion/formula.h"

#include "core/model/model_file.h"
#include "core/ranges/range_table.h"
#include "core/rewrite/fusion/elementwise.h"

#include <cmath>

namespace halfscope {
namespace {

constexpr std::size_t mostSteps = 32;

/// The number that all its elements are.
std::optional<double> uniformNumberOf(const Matcher& match, ValueId value) {
    Numbers numbers = match.draft().numbers[value].value_or(Numbers());
    if (const Node* fill = match.producer(value, {"ConstantOfShape"}); fill && numbers.empty()) {
        const Model& model = match.draft().source;
        const onnx::TensorProto* tensor = sourceOfElements(model, fill->output(0));
        numbers = tensor ? model.file->store().numbers(*tensor).value_or(Numbers()) : Numbers{0};
    }
    if (numbers.empty() || std::ranges::count(numbers, numbers.front()) != std::ssize(numbers))
        return {};
    return numbers.front();
}

/// Other types wrap around or round in ways that are not followed here.
bool isFollowed(ElementType type) {
    using enum ElementType;
    return type == Bool || type == Int32 || type == Int64 || type == Float32;
}

double roundedTo(ElementType type, double number) {
    if (type == ElementType::Float32) {
        const bool overflows = std::abs(number) > std::numeric_limits<float>::max();
        return overflows ? number * std::numeric_limits<double>::infinity() : static_cast<float>(number);
    }
    if (type == ElementType::Bool && !std::isnan(number))
        return number != 0 ? 1 : 0;
    return std::abs(number) <= INT32_MAX ? std::trunc(number) : std::nan("");
}

class Tabulator {
public:
    Tabulator(const Matcher& match, ValueId argument, const Numbers& points) : m_match(match), m_count(points.size()) {
        m_known[argument] = Tabulated{.results = points, .layout = match.shapeOf(argument)};
    }

    const std::optional<Tabulated>& of(ValueId value) {
        if (!m_known.contains(value)) {
            m_known[value].reset();
            if (m_known.size() <= mostSteps)
                m_known[value] = workOut(value);
        }
        return m_known[value];
    }

private:
    std::optional<Tabulated> workOut(ValueId value) {
        const Value& made = m_match.draft().values[value];
        const Node* node = made.producer == none<NodeId> ? nullptr : &m_match.draft().nodes[made.producer];
        if (!node || operandCountOf(*node) == 0 || !isFollowed(made.type.element))
            return {};
        std::vector<Numbers> operands;
        std::optional<Shape> layout;
        for (const ValueId input : node->inputs | std::views::take(operandCountOf(*node))) {
            if (const std::optional<double> number = uniformNumberOf(m_match, input)) {
                operands.emplace_back(m_count, *number);
                continue;
            }
            const std::optional<Tabulated>& operand = of(input);
            if (!operand || (layout && !isSameLayout(*layout, operand->layout)))
                return {};
            operands.push_back(operand->results);
            layout = operand->layout;
        }
        if (!layout)
            return {};
        if (has(*node, Trait::Reshapes)) {
            if (!isSameLayout(*layout, m_match.shapeOf(node->input(0))))
                return {};
            layout = m_match.shapeOf(value);
        }
        return Tabulated{.results = compute(*node, operands, made.type.element), .layout = *layout};
    }

    [[nodiscard]] Numbers compute(const Node& node, const std::vector<Numbers>& operands, ElementType type) const {
        Numbers results(m_count);
        Numbers elements(operands.size());
        for (std::size_t point = 0; point < m_count; ++point) {
            std::ranges::transform(operands, elements.begin(), [&](const Numbers& each) { return each[point]; });
            // A Where alone can drop what is not defined.
            const auto deciding = std::span(elements).first(node.is("Where") ? 1 : elements.size());
            const bool isDefined = std::ranges::none_of(deciding, [](double each) { return std::isnan(each); });
            results[point] = isDefined ? roundedTo(type, computeElement(node, elements)) : std::nan("");
        }
        return results;
    }

    const Matcher& m_match;
    std::size_t m_count;
    std::map<ValueId, std::optional<Tabulated>> m_known;
};

} // namespace

std::vector<ValueId> possibleArgumentsOf(const Matcher& match, ValueId result) {
    std::vector<ValueId> path{result};
    while (path.size() < mostSteps) {
        const Node* node = match.producer(path.back());
        if (!node)
            break;
        const auto operands = std::span(node->inputs).first(operandCountOf(*node));
        const auto varying =
            std::ranges::find_if(operands, [&](ValueId input) { return !uniformNumberOf(match, input); });
        if (varying == operands.end())
            break;
        path.push_back(match.source(*varying));
    }
    std::ranges::reverse(path);
    return path;
}

std::optional<Tabulated> tabulate(const Matcher& match, ValueId result, ValueId argument, const Numbers& points) {
    return Tabulator(match, argument, points).of(result);
}

bool isSameLayout(Shape first, Shape second) {
    if (first.empty() || second.empty())
        return false;
    const std::size_t rank = std::max(first.size(), second.size());
    first.insert(first.begin(), rank - first.size(), Dim{1});
    second.insert(second.begin(), rank - second.size(), Dim{1});
    return isSameShape(first, second);
}

} // namespace halfscope
