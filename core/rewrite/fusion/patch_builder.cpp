#include "core/rewrite/fusion/patch_builder.h"

#include "core/model/array.h"
#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

std::shared_ptr<onnx::TensorProto> describeTensor(ElementType type, const Integers& dims) {
    auto tensor = std::make_shared<onnx::TensorProto>();
    tensor->set_data_type(static_cast<int>(type));
    tensor->mutable_dims()->Add(dims.begin(), dims.end());
    return tensor;
}

} // namespace

Shape fixedShape(const Integers& dims) {
    Shape shape;
    for (const std::int64_t size : dims)
        shape.push_back({size});
    return shape;
}

const ValueType& PatchBuilder::typeOf(ValueId value) const {
    const auto index = static_cast<std::size_t>(value);
    return index < m_draft.values.size() ? m_draft.values[value].type
                                         : m_patch.values[index - m_draft.values.size()].type;
}

std::vector<ValueId> PatchBuilder::sourcesOf(ValueId value) const {
    const auto index = static_cast<std::size_t>(value);
    return index < m_draft.values.size() ? std::vector{value} : m_patch.values[index - m_draft.values.size()].sources;
}

ValueId PatchBuilder::value(ValueType type, std::vector<ValueId> sources) {
    m_patch.values.push_back({std::move(type), std::move(sources)});
    return static_cast<ValueId>(m_draft.values.size() + m_patch.values.size() - 1);
}

ValueId PatchBuilder::add(Patch::NewNode node, ValueType type, std::vector<ValueId> sources) {
    const ValueId output = value(std::move(type), std::move(sources));
    node.outputs.insert(node.outputs.begin(), output);
    while (!node.inputs.empty() && node.inputs.back() == none<ValueId>)
        node.inputs.pop_back();
    m_patch.nodes.push_back(std::move(node));
    return output;
}

ValueId PatchBuilder::constant(ElementType type, const Integers& dims, const Numbers& numbers) {
    const ValueId id = value({ValueType::Kind::Tensor, type, fixedShape(dims)});
    const std::vector<std::byte> bytes = makeArray(type, dims, numbers).value_or(Array()).bytes;
    Patch::NewValue& made = m_patch.values.back();
    made.constant = describeTensor(type, dims);
    made.constant->set_raw_data(bytes.data(), bytes.size());
    made.numbers = numbers;
    return id;
}

ValueId PatchBuilder::reshapedWeight(ValueId weight, const Integers& dims) {
    if (shapeOf(weight) == fixedShape(dims))
        return weight;
    const ValueId id = value(typeLike(weight, fixedShape(dims)), {weight});
    const auto tensor = m_patch.values.back().constant =
        std::make_shared<onnx::TensorProto>(*m_draft.values[weight].constant);
    tensor->mutable_dims()->Assign(dims.begin(), dims.end());
    return id;
}

ValueId PatchBuilder::madeWeight(ElementType type, const Integers& dims, Recipe recipe, std::vector<ValueId> sources) {
    const ValueId id = value({ValueType::Kind::Tensor, type, fixedShape(dims)}, std::move(sources));
    m_patch.values.back().constant = describeTensor(type, dims);
    m_patch.values.back().recipe = std::move(recipe);
    return id;
}

ValueId PatchBuilder::transpose(ValueId input, const Integers& order) {
    const Shape before = shapeOf(input);
    Shape after;
    for (const std::int64_t axis : order)
        after.push_back(axis < std::ssize(before) ? before[axis] : Dim());
    return add({"", "Transpose", {input}, {}, {{"perm", order}}}, typeLike(input, after), sourcesOf(input));
}

ValueId PatchBuilder::reshape(ValueId input, const Integers& target, Shape shape) {
    const ValueId sizes = integers(target);
    return add({"", "Reshape", {input, sizes}}, typeLike(input, std::move(shape)), sourcesOf(input));
}

ValueId PatchBuilder::sizeOf(ValueId input, std::size_t axis) {
    const Shape shape = shapeOf(input);
    if (shape[axis].isFixed())
        return integers({shape[axis].size});
    const auto sizes = [](std::int64_t count) {
        return ValueType{ValueType::Kind::Tensor, ElementType::Int64, fixedShape({count})};
    };
    const ValueId all = add({"", "Shape", {input}}, sizes(std::ssize(shape)));
    const ValueId index = integers({static_cast<std::int64_t>(axis)});
    return add({"", "Gather", {all, index}}, sizes(1));
}

ValueId PatchBuilder::concatenate(const std::vector<ValueId>& sizes) {
    std::int64_t count = 0;
    Numbers known;
    for (const ValueId part : sizes) {
        count += shapeOf(part).front().size;
        if (const auto index = static_cast<std::size_t>(part); index >= m_draft.values.size())
            std::ranges::copy(m_patch.values[index - m_draft.values.size()].numbers.value_or(Numbers()),
                              std::back_inserter(known));
    }
    // The runtime would join constants on the GPU, and then wait for a copy of them.
    if (std::ssize(known) == count)
        return constant(ElementType::Int64, {count}, known);
    return add({"", "Concat", sizes, {}, {{"axis", std::int64_t{0}}}}, typeLike(sizes.front(), fixedShape({count})));
}

} // namespace halfscope
