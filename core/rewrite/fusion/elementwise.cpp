#include "core/rewrite/fusion/elementwise.h"

#include "core/ops/op_traits.h"

#include <cmath>

namespace halfscope {
namespace {

using Operands = std::span<const double>;

struct Function {
    std::string_view op;
    std::size_t operands;
    double (*compute)(Operands);
};

double truth(bool holds) {
    return holds ? 1 : 0;
}

constexpr std::array functions{
    Function{"Neg", 1, [](Operands x) { return -x[0]; }},
    Function{"Abs", 1, [](Operands x) { return std::abs(x[0]); }},
    Function{"Reciprocal", 1, [](Operands x) { return 1 / x[0]; }},
    Function{"Sqrt", 1, [](Operands x) { return std::sqrt(x[0]); }},
    Function{"Log", 1, [](Operands x) { return std::log(x[0]); }},
    Function{"Floor", 1, [](Operands x) { return std::floor(x[0]); }},
    Function{"Ceil", 1, [](Operands x) { return std::ceil(x[0]); }},
    Function{"Not", 1, [](Operands x) { return truth(x[0] == 0); }},
    Function{"Add", 2, [](Operands x) { return x[0] + x[1]; }},
    Function{"Sub", 2, [](Operands x) { return x[0] - x[1]; }},
    Function{"Mul", 2, [](Operands x) { return x[0] * x[1]; }},
    Function{"Div", 2, [](Operands x) { return x[0] / x[1]; }},
    Function{"Pow", 2, [](Operands x) { return std::pow(x[0], x[1]); }},
    Function{"Min", 2, [](Operands x) { return std::isnan(x[1]) ? x[1] : std::min(x[0], x[1]); }},
    Function{"Max", 2, [](Operands x) { return std::isnan(x[1]) ? x[1] : std::max(x[0], x[1]); }},
    Function{"Equal", 2, [](Operands x) { return truth(x[0] == x[1]); }},
    Function{"Less", 2, [](Operands x) { return truth(x[0] < x[1]); }},
    Function{"Greater", 2, [](Operands x) { return truth(x[0] > x[1]); }},
    Function{"Where", 3, [](Operands x) { return x[0] != 0 ? x[1] : x[2]; }},
};

bool handsElementsOn(const Node& node) {
    return hasAny(node, {Trait::Reshapes, Trait::Casts}) || isAnyOf(node, {"Identity", "Expand"});
}

} // namespace

std::size_t operandCountOf(const Node& node) {
    if (!node.schema || !node.hasInput(0))
        return 0;
    if (handsElementsOn(node))
        return 1;
    const auto found = std::ranges::find_if(functions, [&](const Function& each) { return node.is(each.op); });
    const bool isComplete = found != functions.end() && node.inputs.size() == found->operands &&
                            std::ranges::count(node.inputs, none<ValueId>) == 0;
    return isComplete ? found->operands : 0;
}

double computeElement(const Node& node, std::span<const double> operands) {
    const auto found = std::ranges::find(functions, node.op, &Function::op);
    return found == functions.end() ? operands.front() : found->compute(operands);
}

} // namespace halfscope
