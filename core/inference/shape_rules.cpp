#include "core/inference/shape_rules.h"

#include "core/model/protos.h"
#include "core/ops/op_traits.h"

#include "core/base/text.h"
#include "core/ops/runtime_schemas.h"
#include <cmath>

namespace halfscope {
namespace {

using Proposal = std::optional<Sizes>;

Sizes broadcast(Sizes first, Sizes second, SizeAlgebra& algebra) {
    const std::size_t rank = std::max(first.size(), second.size());
    first.insert(first.begin(), rank - first.size(), Size{1});
    second.insert(second.begin(), rank - second.size(), Size{1});
    for (std::size_t axis = 0; axis < rank; ++axis)
        first[axis] = algebra.broadcast(first[axis], second[axis]);
    return first;
}

Proposal proposeBroadcast(const Node& node, Knowledge& knowledge) {
    Sizes result;
    for (const ValueId input : node.inputs) {
        auto shape = knowledge.shape(input);
        if (!shape)
            return {};
        result = broadcast(result, *shape, knowledge.algebra());
    }
    return result;
}

Proposal proposeMatMul(const Node& node, const Sizes& left, Knowledge& knowledge) {
    const auto right = knowledge.shape(node.input(1));
    if (!right || left.size() < 2 || right->size() < 2)
        return {};
    Sizes result = broadcast({left.begin(), left.end() - 2}, {right->begin(), right->end() - 2}, knowledge.algebra());
    result.insert(result.end(), {left[left.size() - 2], right->back()});
    return result;
}

/// Whether the size can be 0 only where `count` is 0 too.
bool vanishesOnlyWith(const Size& size, const Size& count, const SizeAlgebra& algebra) {
    return std::ranges::all_of(size.symbols, [&](const std::string& symbol) {
        return algebra.least({1, {symbol}}) >= 1 || std::ranges::count(count.symbols, symbol) > 0;
    });
}

Proposal proposeReshape(const Node& node, const Proposal& input, Knowledge& knowledge) {
    const Sizes* target = knowledge.content(node.input(1));
    if (!target)
        return {};
    SizeAlgebra& algebra = knowledge.algebra();
    const Size count = input ? algebra.product(*input) : algebra.unknown();
    Sizes result = *target;
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
        Size& size = result[axis];
        // A computed size that is 0 or -1 at run time means the same as one that is written so.
        const bool zeroCopies = intAttribute(*node.proto, "allowzero", 0) == 0 && (!input || axis < input->size());
        if (size.is(0) && zeroCopies)
            size = input ? (*input)[axis] : algebra.unknown();
        else if ((!size.is(-1) && algebra.least(size) < 0) || (zeroCopies && !vanishesOnlyWith(size, count, algebra)))
            size = algebra.unknown();
    }
    if (const auto rest = std::ranges::find(result, Size{-1}); rest != result.end()) {
        *rest = {1};
        *rest = algebra.divide(count, algebra.product(result));
    }
    if (node.graph == mainGraph && algebra.least(count) >= 1)
        for (const Size& size : result)
            algebra.noteLeast(size, 1);
    return result;
}

Proposal proposeWindow(const Node& node, Sizes shape, Knowledge& knowledge) {
    std::vector<std::int64_t> kernel = intsAttribute(*node.proto, "kernel_shape");
    const Sizes weight = knowledge.shape(node.input(1)).value_or(Sizes());
    if (kernel.empty())
        for (const Size& size : weight | std::views::drop(2))
            kernel.push_back(size.isFixed() ? size.factor : 0);
    const auto* autoPad = findAttribute(*node.proto, "auto_pad");
    if (shape.size() != kernel.size() + 2 || intAttribute(*node.proto, "ceil_mode", 0) != 0)
        return {};
    const auto setting = [&](std::string_view name, std::size_t index, std::int64_t fallback) {
        const auto values = intsAttribute(*node.proto, name);
        return index < values.size() ? std::clamp<std::int64_t>(values[index], 0, INT32_MAX) : fallback;
    };
    for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
        if (kernel[axis] <= 0) { // The kernel's size is open.
            shape[axis + 2] = knowledge.algebra().unknown();
            continue;
        }
        const std::int64_t reach =
            setting("dilations", axis, 1) * (std::clamp<std::int64_t>(kernel[axis], 0, INT32_MAX) - 1);
        const std::int64_t padding = setting("pads", axis, 0) + setting("pads", axis + kernel.size(), 0);
        const bool keepsSize = autoPad && autoPad->s().starts_with("SAME");
        const Size positions = knowledge.algebra().add(shape[axis + 2], {keepsSize ? 0 : padding - reach});
        shape[axis + 2] = knowledge.algebra().divideRoundingUp(positions, setting("strides", axis, 1));
        if (node.graph == mainGraph && !weight.empty()) // A convolution with no result fails.
            knowledge.algebra().noteLeast(shape[axis + 2], 1);
    }
    if (!weight.empty())
        shape[1] = weight.front();
    return shape;
}

Proposal proposeResize(const Node& node, Sizes shape, Knowledge& knowledge) {
    if (findAttribute(*node.proto, "axes") || findAttribute(*node.proto, "keep_aspect_ratio_policy"))
        return {};
    if (const Sizes* sizes = knowledge.content(node.input(3)); sizes && !sizes->empty())
        return *sizes;
    const auto scales = knowledge.numbers(node.input(node.inputs.size() == 2 ? 1 : 2));
    if (!scales || scales->size() != shape.size())
        return {};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const double scale = (*scales)[axis];
        const bool isWhole = scale >= 1 && scale < INT32_MAX && scale == std::floor(scale);
        shape[axis] = isWhole ? knowledge.algebra().multiply(shape[axis], {static_cast<std::int64_t>(scale)})
                              : knowledge.algebra().unknown();
    }
    return shape;
}

Proposal proposeConcat(const Node& node, Sizes shape, Knowledge& knowledge) {
    const std::int64_t given = intAttribute(*node.proto, "axis", 0);
    const auto axis = static_cast<std::size_t>(given < 0 ? given + std::ssize(shape) : given);
    for (const ValueId input : node.inputs | std::views::drop(1)) {
        const auto part = knowledge.shape(input);
        if (!part || part->size() != shape.size() || axis >= shape.size())
            return {};
        for (std::size_t other = 0; other < shape.size(); ++other)
            if (other != axis && shape[other] != (*part)[other] && node.graph == mainGraph)
                knowledge.algebra().noteEqual(shape[other], (*part)[other]);
        shape[axis] = knowledge.algebra().add(shape[axis], (*part)[axis]);
    }
    return shape;
}

/// Where a Slice's start or end falls on an axis of this size.
Size placeOf(const Size& bound, const Size& size, SizeAlgebra& algebra) {
    if (bound.isFixed() && bound.factor >= INT32_MAX)
        return size;
    if (algebra.least(bound) >= 0)
        return algebra.smaller(bound, size);
    if (algebra.least(algebra.multiply(bound, {-1})) >= 1)
        return algebra.atLeastZero(algebra.add(size, bound));
    return algebra.unknown();
}

Proposal proposeSlice(const Node& node, Sizes shape, Knowledge& knowledge) {
    const Sizes* starts = knowledge.content(node.input(1));
    const Sizes* ends = knowledge.content(node.input(2));
    const auto axes = knowledge.integers(node.input(3));
    if (!axes)
        return {};
    const bool isKnown =
        starts && ends && starts->size() == axes->size() && ends->size() == axes->size() &&
        (!node.hasInput(4) || knowledge.integers(node.input(4)) == std::vector<std::int64_t>(axes->size(), 1));
    SizeAlgebra& algebra = knowledge.algebra();
    for (std::size_t index = 0; index < axes->size(); ++index) {
        const auto axis = static_cast<std::size_t>((*axes)[index] + ((*axes)[index] < 0 ? std::ssize(shape) : 0));
        if (axis >= shape.size())
            return {};
        Size& size = shape[axis];
        size = isKnown ? algebra.atLeastZero(algebra.subtract(placeOf((*ends)[index], size, algebra),
                                                              placeOf((*starts)[index], size, algebra)))
                       : algebra.unknown();
    }
    return shape;
}

Proposal proposeEinsum(const Node& node, Knowledge& knowledge) {
    std::string equation(textAttribute(*node.proto, "equation", ""));
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::vector<std::string_view> terms = split(std::string_view(equation).substr(0, arrow), ',');
    if (arrow == std::string::npos || terms.size() != node.inputs.size())
        return {};
    std::map<char, Size> sizes;
    for (std::size_t slot = 0; slot < terms.size(); ++slot) {
        const Sizes shape = knowledge.shape(node.inputs[slot]).value_or(Sizes());
        if (shape.size() != terms[slot].size() || terms[slot].find('.') != std::string_view::npos)
            return {};
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            Size& size = sizes[terms[slot][axis]];
            size = knowledge.algebra().broadcast(size, shape[axis]);
        }
    }
    Sizes result;
    for (const char letter : equation.substr(arrow + 2))
        result.push_back(sizes[letter]);
    return result;
}

Proposal proposeTile(const Node& node, Sizes shape, Knowledge& knowledge) {
    const Sizes* repeats = knowledge.content(node.input(1));
    if (!repeats || repeats->size() != shape.size())
        return {};
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = knowledge.algebra().multiply(shape[axis], (*repeats)[axis]);
    return shape;
}

Proposal proposePad(const Node& node, Sizes shape, Knowledge& knowledge) {
    const Sizes* pads = knowledge.content(node.input(1));
    if (!pads || pads->size() != 2 * shape.size() || node.input(3) != none<ValueId>)
        return {};
    SizeAlgebra& algebra = knowledge.algebra();
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = algebra.add(shape[axis], algebra.add((*pads)[axis], (*pads)[axis + shape.size()]));
    return shape;
}

Proposal proposeFlatten(const Node& node, const Sizes& shape, Knowledge& knowledge) {
    const std::int64_t given = intAttribute(*node.proto, "axis", 1);
    const auto middle =
        shape.begin() + std::clamp<std::int64_t>(given < 0 ? given + std::ssize(shape) : given, 0, std::ssize(shape));
    return Sizes{knowledge.algebra().product({shape.begin(), middle}),
                 knowledge.algebra().product({middle, shape.end()})};
}

Proposal proposeRange(const Node& node, Knowledge& knowledge) {
    const Sizes* start = knowledge.content(node.input(0));
    const Sizes* limit = knowledge.content(node.input(1));
    if (!start || !limit || start->size() != 1 || limit->size() != 1 ||
        knowledge.integers(node.input(2)) != std::vector<std::int64_t>{1})
        return {};
    return Sizes{knowledge.algebra().atLeastZero(knowledge.algebra().subtract(limit->front(), start->front()))};
}

/// A kernel shows the rank and the channels of its result, also where nothing is known of the input.
Proposal proposeFromKernel(const Node& node, Knowledge& knowledge) {
    const Sizes kernel = knowledge.shape(node.input(1)).value_or(Sizes());
    if (kernel.size() < 3)
        return {};
    SizeAlgebra& algebra = knowledge.algebra();
    Sizes result(kernel.size());
    std::ranges::generate(result, [&] { return algebra.unknown(); });
    result[1] = node.is("Conv") ? kernel[0] : algebra.multiply(kernel[1], {intAttribute(*node.proto, "group", 1)});
    return result;
}

Proposal proposeChannelsLast(const Node& node, Sizes shape, Knowledge& knowledge) {
    if (shape.size() < 3)
        return {};
    std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
    Proposal result = proposeWindow(node, shape, knowledge);
    if (result)
        std::rotate(result->begin() + 1, result->begin() + 2, result->end());
    return result;
}

/// For ONNX Runtime's own operators, whose schemas we have without their inference.
Proposal proposeFused(const Node& node, Sizes shape, Knowledge& knowledge) {
    const auto shapeOf = [&](std::size_t slot) { return knowledge.shape(node.input(slot)).value_or(Sizes()); };
    SizeAlgebra& algebra = knowledge.algebra();
    if (node.op == "NhwcConv")
        return proposeChannelsLast(node, shape, knowledge);
    if (node.op == "BiasSplitGelu" && shape.size() == 3)
        return Sizes{shape[0], shape[1], algebra.divide(shape[2], {2})};
    if (node.op == "EmbedLayerNormalization" && shape.size() == 2 && shapeOf(2).size() == 2)
        return Sizes{shape[0], shape[1], shapeOf(2)[1]};
    if (node.op == "Attention" && shape.size() == 3 && shapeOf(1).size() == 2) {
        const std::vector<std::int64_t> widths = intsAttribute(*node.proto, "qkv_hidden_sizes");
        return Sizes{shape[0], shape[1], widths.empty() ? algebra.divide(shapeOf(1)[1], {3}) : Size{widths.back()}};
    }
    if (node.op != "MultiHeadAttention" || shape.size() < 3)
        return {};
    // The values are the last of the three that is given, and may be packed with the others or split into heads.
    std::size_t valuesSlot = 2;
    if (!node.hasInput(1))
        valuesSlot = 0;
    else if (!node.hasInput(2))
        valuesSlot = 1;
    const Sizes values = shapeOf(valuesSlot);
    if (values.size() < 3)
        return {};
    return Sizes{shape[0], shape[1],
                 values.size() == 3 ? values[2] : algebra.multiply(values[values.size() - 3], values.back())};
}

Proposal propose(const Node& node, Knowledge& knowledge) {
    if (has(node, Trait::Broadcasts))
        return proposeBroadcast(node, knowledge);
    if (node.is("Range"))
        return proposeRange(node, knowledge);
    const auto input = knowledge.shape(node.input(0));
    if (node.is("Reshape"))
        return proposeReshape(node, input, knowledge);
    if (!input)
        return isAnyOf(node, {"Conv", "ConvTranspose"}) ? proposeFromKernel(node, knowledge) : Proposal();
    if (node.domain == microsoftDomain)
        return proposeFused(node, *input, knowledge);
    if (const Sizes* target = node.is("Expand") ? knowledge.content(node.input(1)) : nullptr)
        return broadcast(*target, *input, knowledge.algebra());
    if (node.is("Einsum"))
        return proposeEinsum(node, knowledge);
    if (isAnyOf(node, {"Tile", "Flatten"}))
        return node.is("Tile") ? proposeTile(node, *input, knowledge) : proposeFlatten(node, *input, knowledge);
    if (node.is("MatMul"))
        return proposeMatMul(node, *input, knowledge);
    if (isAnyOf(node, {"Conv", "MaxPool", "AveragePool"}))
        return proposeWindow(node, *input, knowledge);
    if (node.is("Resize"))
        return proposeResize(node, *input, knowledge);
    if (node.is("Concat"))
        return proposeConcat(node, *input, knowledge);
    if (node.is("Pad"))
        return proposePad(node, *input, knowledge);
    if (node.is("Slice"))
        return proposeSlice(node, *input, knowledge);
    return isAnyOf(node, {"GroupNormalization", "MeanVarianceNormalization"}) ? input : Proposal();
}

bool isUnknown(const onnx::TensorShapeProto::Dimension& dim) {
    return !dim.has_dim_value() && !dim.has_dim_param();
}

} // namespace

void refineShape(const Node& node, Knowledge& knowledge) {
    const ValueId output = node.output(0);
    // onnx takes two open sizes that meet in an Einsum for equal.
    if (node.is("Einsum") && knowledge.type(output).tensor_type().has_shape())
        for (auto& dim : *knowledge.type(output).mutable_tensor_type()->mutable_shape()->mutable_dim())
            if (dim.dim_value() <= 1)
                dim.Clear();
    const onnx::TypeProto::Tensor& tensor = knowledge.type(output).tensor_type();
    const bool isComplete = tensor.has_shape() && std::ranges::none_of(tensor.shape().dim(), isUnknown);
    // A Concat also shows sizes to be equal.
    if (!knowledge.type(output).has_tensor_type() || (isComplete && !node.is("Concat")))
        return;
    Proposal proposal = propose(node, knowledge);
    if (!proposal)
        return;
    if (const auto known = knowledge.shape(output)) {
        if (known->size() != proposal->size())
            return;
        for (std::size_t axis = 0; axis < known->size(); ++axis)
            if (!isUnknown(tensor.shape().dim(static_cast<int>(axis))))
                (*proposal)[axis] = (*known)[axis];
    }
    knowledge.setShape(output, *proposal);
}

} // namespace halfscope
