#include "core/compare/attribute_changes.h"

#include "core/base/text.h"
#include "core/explore/attributes.h"
#include "core/model/protos.h"

#include <onnx/defs/schema.h>

namespace halfscope {
namespace {

const onnx::AttributeProto& floatZero() {
    static const onnx::NodeProto holder = [] {
        onnx::NodeProto node;
        onnx::TensorProto& zero = addTensorAttribute(node, "value");
        zero.set_data_type(onnx::TensorProto::FLOAT);
        zero.add_dims(1);
        zero.add_float_data(0);
        return node;
    }();
    return holder.attribute(0);
}

const onnx::AttributeProto* attributeOrDefault(const Node& node, const std::string& name) {
    if (const onnx::AttributeProto* given = findAttribute(*node.proto, name); given || !node.schema)
        return given;
    if (node.is("ConstantOfShape") && name == "value") // Its schema says so only in words.
        return &floatZero();
    const auto found = node.schema->attributes().find(name);
    if (found == node.schema->attributes().end() || !found->second.default_value.has_type())
        return nullptr;
    return &found->second.default_value;
}

std::vector<const onnx::TensorProto*> tensorsIn(const onnx::AttributeProto& attribute) {
    std::vector<const onnx::TensorProto*> tensors;
    if (attribute.has_t())
        tensors.push_back(&attribute.t());
    for (const onnx::TensorProto& tensor : attribute.tensors())
        tensors.push_back(&tensor);
    if (attribute.has_sparse_tensor())
        tensors.insert(tensors.end(), {&attribute.sparse_tensor().values(), &attribute.sparse_tensor().indices()});
    for (const onnx::SparseTensorProto& sparse : attribute.sparse_tensors())
        tensors.insert(tensors.end(), {&sparse.values(), &sparse.indices()});
    return tensors;
}

/// All of it but its tensors' data and its graphs' content. Writers differ in whether they write a zero at all.
std::string essenceOf(const onnx::AttributeProto& attribute) {
    onnx::AttributeProto essence;
    essence.set_i(attribute.i());
    essence.set_f(attribute.f());
    essence.set_s(attribute.s());
    *essence.mutable_ints() = attribute.ints();
    *essence.mutable_floats() = attribute.floats();
    *essence.mutable_strings() = attribute.strings();
    *essence.mutable_tp() = attribute.tp();
    *essence.mutable_type_protos() = attribute.type_protos();
    *essence.mutable_sparse_tensor()->mutable_dims() = attribute.sparse_tensor().dims();
    for (const onnx::SparseTensorProto& sparse : attribute.sparse_tensors())
        *essence.add_sparse_tensors()->mutable_dims() = sparse.dims();
    return formatted("{} {} {}", tensorsIn(attribute).size(), attribute.graphs_size() + (attribute.has_g() ? 1 : 0),
                     essence.SerializeAsString());
}

std::string describeAttribute(const Model& model, const Node& node, const onnx::AttributeProto* attribute) {
    if (!attribute)
        return "none";
    onnx::NodeProto holder;
    *holder.add_attribute() = *attribute;
    return describeAttributes(model, {.proto = &holder, .op = node.op, .domain = node.domain}).front().second;
}

std::set<std::string> attributeNames(const Node& first, const Node& second) {
    std::set<std::string> names;
    for (const Node* node : {&first, &second})
        for (const onnx::AttributeProto& attribute : node->proto->attribute())
            names.insert(attribute.name());
    // A default may differ between two opsets, as Softmax's axis does.
    if (first.schema && second.schema && first.schema != second.schema && first.op == second.op)
        for (const std::string& name : std::views::keys(first.schema->attributes()))
            if (attributeOrDefault(first, name) && attributeOrDefault(second, name))
                names.insert(name);
    return names;
}

} // namespace

void addTensorDetails(const WeightDifference& tensor, std::string_view place, NodeDifference& found) {
    found.isComplete = found.isComplete && tensor.isComplete;
    for (const Detail& detail : tensor.details)
        if (detail.change != Change::Retyped || !found.has(Change::Retyped))
            found.details.push_back({detail.change, formatted("{} {}", place, detail.what), detail.text});
}

void compareAttributes(const Model& first, const Model& second, WeightComparer& weights, NodeDifference& found) {
    const Node& node = first.nodes[found.first];
    const Node& other = second.nodes[found.second];
    for (const std::string& name : attributeNames(node, other)) {
        const onnx::AttributeProto* before = attributeOrDefault(node, name);
        const onnx::AttributeProto* after = attributeOrDefault(other, name);
        const std::string what = "attribute " + printable(name);
        if (before && after && essenceOf(*before) == essenceOf(*after)) {
            const std::vector<const onnx::TensorProto*> tensors = tensorsIn(*before);
            const std::vector<const onnx::TensorProto*> others = tensorsIn(*after);
            for (std::size_t index = 0; index < tensors.size(); ++index)
                addTensorDetails(weights.compare(*tensors[index], *others[index]), what, found);
            continue;
        }
        const bool namesType = name == "dtype" || (name == "to" && node.is("Cast"));
        if (found.has(Change::Retyped) && namesType)
            continue;
        const std::string text =
            fromTo(describeAttribute(first, node, before), describeAttribute(second, other, after));
        found.details.push_back({Change::Changed, what, text});
    }
}

} // namespace halfscope
