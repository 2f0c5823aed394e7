#include "core/rewrite/fusion/small_constants.h"

#include "core/model/array.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/model/typed_fields.h"
#include "core/ops/op_traits.h"
#include "core/ranges/range_table.h"
#include "core/rewrite/fusion/elementwise.h"
#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

constexpr std::uint64_t mostElements = 256;

using Known = IdVector<ValueId, std::optional<Numbers>>;

/// Inference has followed the integers, so this is for floats.
std::optional<Numbers> evaluate(const Model& model, const Node& node, std::size_t count, const Known& known) {
    if (node.is("ConstantOfShape")) {
        const onnx::TensorProto* fill = sourceOfElements(model, node.output(0));
        const Numbers number = fill ? model.file->store().numbers(*fill).value_or(Numbers()) : Numbers{0};
        return number.size() == 1 ? std::optional(Numbers(count, number.front())) : std::nullopt;
    }
    const std::size_t operands = operandCountOf(node);
    if (operands == 0)
        return {};
    for (std::size_t slot = 0; slot < operands; ++slot)
        if (const ValueId input = node.input(slot);
            input == none<ValueId> || !known[input] || (known[input]->size() != 1 && known[input]->size() != count))
            return {};
    Numbers result;
    for (std::size_t index = 0; index < count; ++index) {
        Numbers elements;
        for (const ValueId input : node.inputs | std::views::take(operands)) {
            const Numbers& all = known[input].value_or(Numbers{0});
            elements.push_back(all[index % all.size()]);
        }
        // Numbers are doubles, which have rounded such an integer.
        if (!isFloat(model.values[node.input(0)].type.element) && std::abs(elements.front()) >= 0x1p53)
            return {};
        result.push_back(computeElement(node, elements));
    }
    const ElementType type = model.values[node.output(0)].type.element;
    const auto rounded =
        makeArray(type, {}, result).and_then([&](const Array& array) { return decodeNumbers(type, array.bytes); });
    return rounded ? std::optional(*rounded) : std::nullopt;
}

} // namespace

Known evaluateSmallConstants(const Model& model) {
    Known known(model.values.size());
    for (const ValueId id : model.values.ids()) {
        const Value& value = model.values[id];
        const std::uint64_t count = value.type.elementCount().value_or(mostElements + 1);
        if (count > mostElements || value.canBeFed || !value.type.isTensor())
            continue;
        if (value.constant) {
            if (Result<Numbers> numbers = model.file->store().numbers(*value.constant))
                known[id] = std::move(*numbers);
        } else if (value.elements && value.elements->size() == count &&
                   std::ranges::all_of(*value.elements, &ShapeElement::isKnown)) {
            Numbers& numbers = known[id].emplace();
            for (const ShapeElement& element : *value.elements)
                numbers.push_back(static_cast<double>(element.number));
        } else if (value.producer != none<NodeId> && isFloat(value.type.element) &&
                   model.nodes[value.producer].output(0) == id) {
            known[id] = evaluate(model, model.nodes[value.producer], count, known);
        }
    }
    return known;
}

} // namespace halfscope
