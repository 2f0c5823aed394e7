#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

template <typename Entries>
void setEntry(Entries& entries, std::string_view key, const std::string& text) {
    const auto found = std::ranges::find_if(entries, [&](const auto& entry) { return entry.key() == key; });
    if (!text.empty()) {
        auto& entry = found == entries.end() ? *entries.Add() : *found;
        entry.set_key(key);
        entry.set_value(text);
    } else if (found != entries.end()) {
        entries.erase(found);
    }
}

onnx::AttributeProto& resetAttribute(onnx::NodeProto& node, std::string_view name,
                                     onnx::AttributeProto::AttributeType type) {
    auto& attributes = *node.mutable_attribute();
    const auto found = std::ranges::find_if(attributes, [&](const auto& each) { return each.name() == name; });
    onnx::AttributeProto& attribute = found == attributes.end() ? *attributes.Add() : *found;
    attribute.Clear();
    attribute.set_name(name);
    attribute.set_type(type);
    return attribute;
}

using TensorVisitor = std::function<void(onnx::TensorProto&)>;

void visitTensors(onnx::GraphProto& graph, const TensorVisitor& visit);

void visitTensors(onnx::SparseTensorProto& sparse, const TensorVisitor& visit) {
    visit(*sparse.mutable_values());
    visit(*sparse.mutable_indices());
}

void visitTensors(onnx::AttributeProto& attribute, const TensorVisitor& visit) {
    if (attribute.has_t())
        visit(*attribute.mutable_t());
    for (auto& tensor : *attribute.mutable_tensors())
        visit(tensor);
    if (attribute.has_sparse_tensor())
        visitTensors(*attribute.mutable_sparse_tensor(), visit);
    for (auto& sparse : *attribute.mutable_sparse_tensors())
        visitTensors(sparse, visit);
    if (attribute.has_g())
        visitTensors(*attribute.mutable_g(), visit);
    for (auto& graph : *attribute.mutable_graphs())
        visitTensors(graph, visit);
}

void visitTensors(onnx::NodeProto& node, const TensorVisitor& visit) {
    for (auto& attribute : *node.mutable_attribute())
        visitTensors(attribute, visit);
}

void visitTensors(onnx::GraphProto& graph, const TensorVisitor& visit) {
    for (auto& tensor : *graph.mutable_initializer())
        visit(tensor);
    for (auto& sparse : *graph.mutable_sparse_initializer())
        visitTensors(sparse, visit);
    for (auto& node : *graph.mutable_node())
        visitTensors(node, visit);
}

} // namespace

const onnx::AttributeProto* findAttribute(const onnx::NodeProto& node, std::string_view name) {
    for (const auto& attribute : node.attribute())
        if (attribute.name() == name)
            return &attribute;
    return nullptr;
}

std::int64_t intAttribute(const onnx::NodeProto& node, std::string_view name, std::int64_t fallback) {
    const auto* attribute = findAttribute(node, name);
    return attribute ? attribute->i() : fallback;
}

float floatAttribute(const onnx::NodeProto& node, std::string_view name, float fallback) {
    const onnx::AttributeProto* attribute = findAttribute(node, name);
    return attribute ? attribute->f() : fallback;
}

std::string_view textAttribute(const onnx::NodeProto& node, std::string_view name, std::string_view fallback) {
    const onnx::AttributeProto* attribute = findAttribute(node, name);
    return attribute ? attribute->s() : fallback;
}

std::vector<std::int64_t> intsAttribute(const onnx::NodeProto& node, std::string_view name) {
    const auto* attribute = findAttribute(node, name);
    return attribute ? std::vector(attribute->ints().begin(), attribute->ints().end()) : std::vector<std::int64_t>();
}

void setIntAttribute(onnx::NodeProto& node, std::string_view name, std::int64_t value) {
    resetAttribute(node, name, onnx::AttributeProto::INT).set_i(value);
}

void setFloatAttribute(onnx::NodeProto& node, std::string_view name, float value) {
    resetAttribute(node, name, onnx::AttributeProto::FLOAT).set_f(value);
}

onnx::TensorProto& addTensorAttribute(onnx::NodeProto& node, std::string_view name) {
    return *resetAttribute(node, name, onnx::AttributeProto::TENSOR).mutable_t();
}

const std::string* findMetadata(const onnx::ModelProto& model, std::string_view key) {
    const auto found =
        std::ranges::find_if(model.metadata_props(), [&](const auto& entry) { return entry.key() == key; });
    return found == model.metadata_props().end() ? nullptr : &found->value();
}

void setMetadata(onnx::ModelProto& model, std::string_view key, const std::string& text) {
    setEntry(*model.mutable_metadata_props(), key, text);
}

void setMetadata(onnx::NodeProto& node, std::string_view key, const std::string& text) {
    setEntry(*node.mutable_metadata_props(), key, text);
}

void requireOpset(onnx::ModelProto& model, std::string_view domain, int version) {
    bool isImported = false;
    for (auto& opset : *model.mutable_opset_import()) {
        if (canonicalDomain(opset.domain()) == domain) {
            opset.set_version(std::max<std::int64_t>(opset.version(), version));
            isImported = true;
        }
    }
    if (!isImported) {
        auto& opset = *model.add_opset_import();
        opset.set_domain(domain);
        opset.set_version(version);
    }
}

std::string_view canonicalDomain(std::string_view domain) {
    return domain == "ai.onnx" ? "" : domain;
}

std::map<std::string, int, std::less<>> opsetsOf(const onnx::ModelProto& model) {
    std::map<std::string, int, std::less<>> opsets;
    for (const auto& opset : model.opset_import())
        opsets[std::string(canonicalDomain(opset.domain()))] = static_cast<int>(opset.version());
    return opsets;
}

ElementType elementTypeOf(const onnx::TensorProto& tensor) {
    return static_cast<ElementType>(tensor.data_type());
}

std::optional<std::uint64_t> elementCountOf(const onnx::TensorProto& tensor) {
    constexpr std::uint64_t most = std::uint64_t{1} << 50;
    std::uint64_t count = 1;
    for (const std::int64_t dim : tensor.dims()) {
        const auto size = static_cast<std::uint64_t>(dim);
        if (dim < 0 || (size != 0 && count > most / size))
            return {};
        count *= size;
    }
    return count;
}

std::uint64_t byteSizeOf(const onnx::TensorProto& tensor) {
    return (elementCountOf(tensor).value_or(0) * bitsOf(elementTypeOf(tensor)) + 7) / 8;
}

void clearData(onnx::TensorProto& tensor) {
    tensor.clear_raw_data();
    tensor.clear_float_data();
    tensor.clear_double_data();
    tensor.clear_int32_data();
    tensor.clear_int64_data();
    tensor.clear_uint64_data();
    tensor.clear_external_data();
    tensor.clear_data_location();
}

void setExternalData(onnx::TensorProto& tensor, const std::string& location, std::uint64_t offset) {
    clearData(tensor);
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    const auto add = [&](const char* key, const std::string& value) {
        auto& entry = *tensor.add_external_data();
        entry.set_key(key);
        entry.set_value(value);
    };
    add("location", location);
    add("offset", std::to_string(offset));
    add("length", std::to_string(byteSizeOf(tensor)));
}

void forEachBody(const onnx::NodeProto& node,
                 const std::function<void(const onnx::GraphProto&, std::string_view)>& visit) {
    for (const auto& attribute : node.attribute()) {
        if (attribute.has_g())
            visit(attribute.g(), attribute.name());
        for (const auto& graph : attribute.graphs())
            visit(graph, attribute.name());
    }
}

void forEachBody(onnx::NodeProto& node, const std::function<void(onnx::GraphProto&)>& visit) {
    for (auto& attribute : *node.mutable_attribute()) {
        if (attribute.has_g())
            visit(*attribute.mutable_g());
        for (auto& graph : *attribute.mutable_graphs())
            visit(graph);
    }
}

void forEachTensor(onnx::ModelProto& model, const TensorVisitor& visit) {
    visitTensors(*model.mutable_graph(), visit);
    for (auto& function : *model.mutable_functions()) {
        for (auto& node : *function.mutable_node())
            visitTensors(node, visit);
        for (auto& attribute : *function.mutable_attribute_proto())
            visitTensors(attribute, visit);
    }
    for (auto& training : *model.mutable_training_info()) {
        visitTensors(*training.mutable_initialization(), visit);
        visitTensors(*training.mutable_algorithm(), visit);
    }
}

} // namespace halfscope
