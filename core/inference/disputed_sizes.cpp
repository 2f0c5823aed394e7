#include "core/inference/disputed_sizes.h"

#include "core/model/protos.h"
#include "core/ops/op_traits.h"

#include <cmath>

namespace halfscope {
namespace {

std::int64_t settingOf(const Node& node, std::string_view name, std::size_t index, std::int64_t fallback) {
    const std::vector<std::int64_t> values = intsAttribute(*node.proto, name);
    return index < values.size() ? values[index] : fallback;
}

bool isPoolDisputed(const Node& node, std::size_t axis, double before, double after) {
    const auto stride = static_cast<double>(settingOf(node, "strides", axis, 1));
    const bool roundsUp = intAttribute(*node.proto, "ceil_mode", 0) != 0;
    // The kernels pad as if there were no dilation.
    if (textAttribute(*node.proto, "auto_pad", "NOTSET") != "NOTSET")
        return roundsUp || settingOf(node, "dilations", axis, 1) != 1;
    // They drop a last window that starts in the padding.
    return roundsUp && (after - 1) * stride >= before + static_cast<double>(settingOf(node, "pads", axis, 0));
}

/// The kernels never pad by a negative amount, which keeping the size the same can take.
bool isTransposedConvDisputed(const Node& node) {
    return textAttribute(*node.proto, "auto_pad", "NOTSET").starts_with("SAME") &&
           !findAttribute(*node.proto, "output_shape");
}

/// The kernels multiply in float32.
bool isResizeDisputed(const Node& node, const std::vector<double>& scales, std::size_t axis, double before,
                      double after) {
    if (scales.empty())
        return false;
    if (findAttribute(*node.proto, "axes") || axis >= scales.size())
        return std::ranges::any_of(scales, [](double scale) { return scale != std::floor(scale); });
    return std::floor(static_cast<float>(scales[axis]) * static_cast<float>(before)) != static_cast<float>(after);
}

} // namespace

bool forgetDisputedSizes(const Node& node, Knowledge& knowledge) {
    const bool isPool = isAnyOf(node, {"MaxPool", "AveragePool", "LpPool"});
    const bool resizes = isAnyOf(node, {"Resize", "Upsample"});
    if (!isPool && !resizes && !(node.is("ConvTranspose") && isTransposedConvDisputed(node)))
        return false;
    const Sizes before = knowledge.shape(node.input(0)).value_or(Sizes());
    Sizes after = knowledge.shape(node.output(0)).value_or(Sizes());
    const std::vector<double> scales =
        knowledge.numbers(node.input(node.inputs.size() == 2 ? 1 : 2)).value_or(std::vector<double>());
    bool hasForgotten = false;
    for (std::size_t axis = resizes ? 0 : 2; axis < std::min(before.size(), after.size()); ++axis) {
        const auto from = static_cast<double>(before[axis].factor);
        const auto to = static_cast<double>(after[axis].factor);
        bool isDisputed = true;
        if (isPool)
            isDisputed = isPoolDisputed(node, axis - 2, from, to);
        else if (resizes)
            isDisputed = before[axis].isFixed() && isResizeDisputed(node, scales, axis, from, to);
        if (isDisputed) {
            after[axis] = knowledge.algebra().unknown();
            hasForgotten = true;
        }
    }
    if (hasForgotten)
        for (const ValueId output : present(node.outputs))
            knowledge.setShape(output, after);
    return hasForgotten;
}

} // namespace halfscope
