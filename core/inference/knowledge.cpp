#include "core/inference/knowledge.h"

#include "core/model/model_file.h"
#include "core/model/protos.h"

#include <cmath>

namespace halfscope {
namespace {

bool isShortConstant(const Value& value) {
    return value.constant && !value.canBeFed &&
           elementCountOf(*value.constant).value_or(UINT64_MAX) <= Knowledge::longestContent;
}

/// Slice's "to the end" is INT64_MAX, which a double rounds out of range.
std::int64_t toInteger(double number) {
    return static_cast<std::int64_t>(std::clamp(number, -0x1p62, 0x1p62));
}

/// Some exporters give every open size one such name.
bool isPlaceholder(std::string_view name) {
    constexpr std::array<std::string_view, 8> names{"", "?", "*", "-1", "None", "unk", "unknown", "dynamic"};
    return std::ranges::count(names, name) > 0;
}

} // namespace

Knowledge::Knowledge(const Model& model, SizeAlgebra::Equalities known)
    : m_model(model), m_algebra(std::move(known)), m_facts(model.values.size()) {}

onnx::TypeProto& Knowledge::type(ValueId value) {
    onnx::TypeProto*& type = m_facts[value].type;
    if (!type)
        type = make<onnx::TypeProto>();
    return *type;
}

std::optional<Sizes> Knowledge::shape(ValueId value) {
    if (value == none<ValueId> || !type(value).tensor_type().has_shape())
        return {};
    Sizes sizes;
    for (const auto& dim : type(value).tensor_type().shape().dim()) {
        if (dim.has_dim_value())
            sizes.push_back({dim.dim_value()});
        else
            sizes.push_back(dim.has_dim_param() ? m_algebra.named(dim.dim_param()) : m_algebra.unknown());
    }
    return sizes;
}

void Knowledge::write(const Sizes& sizes, onnx::TensorShapeProto& shape) {
    shape.clear_dim();
    for (const Size& size : sizes) {
        if (size.isFixed())
            shape.add_dim()->set_dim_value(size.factor);
        else
            shape.add_dim()->set_dim_param(m_algebra.name(size));
    }
}

void Knowledge::setShape(ValueId value, const Sizes& shape) {
    write(shape, *type(value).mutable_tensor_type()->mutable_shape());
}

void Knowledge::nameUnknownDims(ValueId value) {
    if (!type(value).tensor_type().has_shape())
        return;
    for (auto& dim : *type(value).mutable_tensor_type()->mutable_shape()->mutable_dim())
        if (dim.has_dim_value() ? dim.dim_value() < 0 : isPlaceholder(dim.dim_param()))
            dim.set_dim_param(m_algebra.name(m_algebra.unknown()));
}

std::optional<std::vector<double>> Knowledge::numbers(ValueId value) const {
    if (value == none<ValueId> || !isShortConstant(m_model.values[value]))
        return {};
    auto numbers = m_model.file->store().numbers(*m_model.values[value].constant);
    return numbers ? std::optional(std::move(*numbers)) : std::nullopt;
}

const Sizes* Knowledge::content(ValueId value) {
    if (value == none<ValueId>)
        return nullptr;
    std::optional<Sizes>& content = m_facts[value].content;
    const onnx::TensorProto* constant = m_model.values[value].constant;
    if (!content && constant && constant->dims_size() <= 1 && !isFloat(elementTypeOf(*constant))) {
        if (const auto elements = numbers(value)) {
            content.emplace();
            for (const double element : *elements)
                content->push_back({toInteger(element)});
        }
    }
    return content ? &*content : nullptr;
}

std::optional<std::vector<std::int64_t>> Knowledge::integers(ValueId value) {
    const Sizes* sizes = content(value);
    if (!sizes || !std::ranges::all_of(*sizes, &Size::isFixed))
        return {};
    std::vector<std::int64_t> fixed;
    for (const Size& size : *sizes)
        fixed.push_back(size.factor);
    return fixed;
}

const onnx::TensorProto* Knowledge::asTensor(ValueId value) {
    if (const onnx::TensorProto* constant = m_model.values[value].constant) {
        const auto bytes =
            isShortConstant(m_model.values[value]) ? m_model.file->store().bytes(*constant) : fail("too long");
        if (!bytes)
            return nullptr;
        auto* tensor = make<onnx::TensorProto>();
        tensor->set_data_type(constant->data_type());
        *tensor->mutable_dims() = constant->dims();
        tensor->set_raw_data(*bytes);
        return tensor;
    }
    const auto elements = integers(value);
    const auto dims = shape(value);
    if (!elements || !dims || type(value).tensor_type().elem_type() != onnx::TensorProto::INT64)
        return nullptr;
    auto* tensor = make<onnx::TensorProto>();
    tensor->set_data_type(onnx::TensorProto::INT64);
    if (!dims->empty())
        tensor->add_dims(std::ssize(*elements));
    tensor->mutable_int64_data()->Add(elements->begin(), elements->end());
    return tensor;
}

const onnx::TensorShapeProto* Knowledge::asShape(ValueId value) {
    const Sizes* sizes = content(value);
    if (!sizes)
        return nullptr;
    auto* shape = make<onnx::TensorShapeProto>();
    write(*sizes, *shape);
    return shape;
}

} // namespace halfscope
