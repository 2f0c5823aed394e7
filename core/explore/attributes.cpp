#include "core/explore/attributes.h"

#include "core/base/text.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

constexpr std::size_t mostElements = 32;
constexpr std::size_t longestString = 400;

std::string show(const std::string& text) {
    return printable(text.substr(0, longestString)) + (text.size() > longestString ? "…" : "");
}

std::string show(auto number) {
    return formatted("{}", number);
}

std::string showList(const auto& list) {
    std::vector<std::string> parts;
    for (const auto& element : list | std::views::take(mostElements))
        parts.push_back(show(element));
    return "[" + join(parts, ", ") + (std::cmp_greater(list.size(), mostElements) ? ", …]" : "]");
}

std::string describe(const Model& model, const Node& node, const onnx::AttributeProto& attribute) {
    using Attribute = onnx::AttributeProto;
    switch (attribute.type()) {
    case Attribute::INT:
        if ((node.is("Cast") && attribute.name() == "to") || attribute.name() == "dtype")
            return nameOf(static_cast<ElementType>(attribute.i()));
        return show(attribute.i());
    case Attribute::FLOAT: return show(attribute.f());
    case Attribute::STRING: return show(attribute.s());
    case Attribute::INTS: return showList(attribute.ints());
    case Attribute::FLOATS: return showList(attribute.floats());
    case Attribute::STRINGS: return showList(attribute.strings());
    case Attribute::GRAPH: return "a graph of " + countOf(attribute.g().node_size(), "node");
    case Attribute::TENSOR: {
        const std::string elements = describeElements(model, attribute.t());
        return formatted("{} {}", nameOf(elementTypeOf(attribute.t())),
                         elements.empty() ? "of shape " + showList(attribute.t().dims()) : elements);
    }
    default: return lowerCase(Attribute::AttributeType_Name(attribute.type()));
    }
}

} // namespace

std::vector<std::pair<std::string, std::string>> describeAttributes(const Model& model, const Node& node) {
    std::vector<std::pair<std::string, std::string>> described;
    for (const auto& attribute : node.proto->attribute())
        described.emplace_back(printable(attribute.name()), describe(model, node, attribute));
    return described;
}

std::string describeElements(const Model& model, const onnx::TensorProto& tensor) {
    if (elementCountOf(tensor).value_or(UINT64_MAX) > mostElements)
        return {};
    const auto numbers = model.file->store().numbers(tensor);
    if (!numbers)
        return {};
    std::vector<std::string> parts;
    for (const double number : *numbers)
        parts.push_back(elementTypeOf(tensor) == ElementType::Float32 ? show(static_cast<float>(number))
                                                                      : show(number));
    return tensor.dims().empty() ? join(parts, "") : showList(parts);
}

} // namespace halfscope
