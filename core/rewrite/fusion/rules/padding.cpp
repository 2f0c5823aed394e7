#include "core/rewrite/fusion/rules/padding.h"

#include "core/base/text.h"
#include "core/rewrite/fusion/formula.h"

#include <cmath>

namespace halfscope::rules {
namespace {

/// What the first BERT adds. Anything less negative is a bias, and no mask.
constexpr double mildestMask = -10000;

bool holdsOnlyZeroAndOne(const Value& value) {
    const bool isNamedMask = value.isGraphInput && lowerCase(value.name).find("mask") != std::string::npos;
    return value.type.element == ElementType::Bool || (isNamedMask && isInteger(value.type.element));
}

std::optional<Padding> findPadding(const Matcher& match, const Bias& bias, const Dim& batch, const Dim& keys) {
    for (const ValueId argument : possibleArgumentsOf(match, bias.value)) {
        if (!holdsOnlyZeroAndOne(match.draft().values[argument]) ||
            !isSameShape(match.shapeOf(argument), {batch, keys}))
            continue;
        std::optional<Tabulated> table = tabulate(match, bias.value, argument, {0, 1});
        if (!table || !isSameLayout(table->layout, {batch, Dim{1}, Dim{1}, keys}))
            continue;
        if (bias.fill != none<ValueId>)
            for (double& each : table->results)
                each = (each != 0) == bias.keepsIfTrue ? 0 : match.scalar(bias.fill).value_or(0);
        const double hidden = table->results[0] * bias.factor;
        // With minus infinity a wholly masked row is NaN, which the kernels' finite number would change.
        const bool isExact = std::isfinite(table->results[0]);
        if (table->results[1] == 0 && hidden <= mildestMask && (isExact || match.options().maskFloor))
            return Padding{.keeps = argument,
                           .hiddenScore =
                               static_cast<float>(std::max<double>(hidden, std::numeric_limits<float>::lowest()))};
    }
    return {};
}

} // namespace

std::optional<Padding> takePadding(const Matcher& match, Attention& attention, const Dim& batch, const Dim& keys) {
    for (auto bias = attention.biases.begin(); bias != attention.biases.end(); ++bias) {
        if (bias->rank() != 4)
            continue;
        if (const std::optional<Padding> padding = findPadding(match, *bias, batch, keys)) {
            attention.biases.erase(bias);
            return padding;
        }
        const Node* sum = bias->fill == none<ValueId> ? match.producer(bias->value, {"Add"}) : nullptr;
        for (std::size_t slot = 0; sum && slot < 2; ++slot) {
            Bias term = *bias;
            term.value = sum->input(slot);
            if (const std::optional<Padding> padding = findPadding(match, term, batch, keys)) {
                bias->value = sum->input(1 - slot);
                return padding;
            }
        }
    }
    return {};
}

} // namespace halfscope::rules
