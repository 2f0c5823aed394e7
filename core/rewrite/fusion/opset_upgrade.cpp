#include "core/rewrite/fusion/opset_upgrade.h"

#include "core/base/text.h"
#include "core/model/array.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include "core/ops/runtime_schemas.h"
#include "core/ops/schema_slots.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

bool crosses(const Node& node, int version, int opset) {
    return node.schema && node.domain.empty() && versionOf(node.schema) < version && opset >= version;
}

/// An attribute that became an input.
struct Move {
    std::string_view op;
    int version;
    std::string_view attribute;
    int slot;
};

constexpr std::array moves{
    Move{"Upsample", 9, "scales", 1}, Move{"Slice", 10, "starts", 1},   Move{"Slice", 10, "ends", 2},
    Move{"Slice", 10, "axes", 3},     Move{"TopK", 10, "k", 1},         Move{"Clip", 11, "min", 1},
    Move{"Clip", 11, "max", 2},       Move{"Pad", 11, "pads", 1},       Move{"Pad", 11, "value", 2},
    Move{"Squeeze", 13, "axes", 1},   Move{"Unsqueeze", 13, "axes", 1}, Move{"Split", 13, "split", 1},
    Move{"ReduceSum", 13, "axes", 1},
};

std::vector<Move> movesOf(const Node& node, int opset) {
    std::vector<Move> found;
    std::ranges::copy_if(moves, std::back_inserter(found), [&](const Move& move) { return move.op == node.op; });
    if (found.empty() && has(node, Trait::Reduces))
        found.push_back({node.op, 18, "axes", 1});
    std::erase_if(found, [&](const Move& move) {
        return !crosses(node, move.version, opset) || !findAttribute(*node.proto, move.attribute);
    });
    return found;
}

bool becomesNewResize(const Node& node, int opset) {
    return isAnyOf(node, {"Upsample", "Resize"}) && crosses(node, 11, opset);
}

/// To shrink, the old Resize picked the nearest element in a way that the new one has no name for.
bool onlyEnlarges(const Model& model, const Node& resize) {
    const onnx::TensorProto* scales = resize.hasInput(1) ? model.values[resize.input(1)].constant : nullptr;
    return scales && std::ranges::all_of(model.file->store().numbers(*scales).value_or(Numbers{0}),
                                         [](double scale) { return scale >= 1; });
}

bool isOldScatter(const Node& node, int opset) {
    return node.is("Scatter") && crosses(node, 11, opset);
}

bool losesSpatial(const Node& node, int opset) {
    return node.is("BatchNormalization") && crosses(node, 9, opset);
}

bool mustCountOutputs(const Node& node, int opset) {
    return node.is("Split") && node.input(1) == none<ValueId> && crosses(node, 18, opset);
}

/// Until opset 13 these took all axes from the given one on as a single axis.
bool flattensAxes(const Node& node, int opset) {
    return isAnyOf(node, {"Softmax", "LogSoftmax", "Hardmax"}) && crosses(node, 13, opset);
}

bool losesRatio(const Node& node, int opset) {
    return node.is("Dropout") && crosses(node, 12, opset);
}

bool canUpgrade(const Model& model, const Node& node, int opset) {
    if (flattensAxes(node, opset) && node.input(0) != none<ValueId>) {
        const std::int64_t axis = intAttribute(*node.proto, "axis", 1);
        return axis == -1 || axis == std::ssize(model.values[node.input(0)].type.shape.value_or(Shape())) - 1;
    }
    if (node.is("Resize") && textAttribute(*node.proto, "coordinate_transformation_mode", "") == "tf_half_pixel_for_nn")
        return !crosses(node, 13, opset);
    if (becomesNewResize(node, opset))
        return node.is("Upsample") || textAttribute(*node.proto, "mode", "nearest") != "nearest" ||
               onlyEnlarges(model, node);
    if (losesSpatial(node, opset))
        return intAttribute(*node.proto, "spatial", 1) == 1;
    if (node.is("Dropout") && crosses(node, 10, opset) && node.output(1) != none<ValueId>) // Its mask became boolean.
        return model.values[node.output(1)].uses.empty() && !model.values[node.output(1)].isGraphOutput;
    if (isAnyOf(node, {"Clip", "Pad"}) && crosses(node, 11, opset)) // Their new inputs need the input's type.
        return node.hasInput(0) && isFloat(model.values[node.input(0)].type.element);
    return !movesOf(node, opset).empty() || isOldScatter(node, opset) || mustCountOutputs(node, opset) ||
           losesRatio(node, opset) || keepsMeaningAt(node, opset);
}

void setTextAttribute(onnx::NodeProto& proto, const char* name, const char* text) {
    onnx::AttributeProto& attribute = *proto.add_attribute();
    attribute.set_name(name);
    attribute.set_type(onnx::AttributeProto::STRING);
    attribute.set_s(text);
}

void removeAttribute(onnx::NodeProto& proto, std::string_view name) {
    auto& all = *proto.mutable_attribute();
    if (const auto found = std::ranges::find(all, name, &onnx::AttributeProto::name); found != all.end())
        all.erase(found);
}

/// `element` is the type that a single float takes.
void fillFrom(const onnx::AttributeProto& attribute, ElementType element, onnx::TensorProto& tensor) {
    if (attribute.type() == onnx::AttributeProto::FLOAT) {
        const std::vector<std::byte> bytes = makeArray(element, {}, Numbers{attribute.f()}).value_or(Array()).bytes;
        tensor.set_data_type(static_cast<int>(element));
        tensor.set_raw_data(bytes.data(), bytes.size());
        return;
    }
    const bool holdsFloats = attribute.type() == onnx::AttributeProto::FLOATS;
    tensor.set_data_type(holdsFloats ? onnx::TensorProto::FLOAT : onnx::TensorProto::INT64);
    *tensor.mutable_float_data() = attribute.floats();
    *tensor.mutable_int64_data() = attribute.ints();
    if (attribute.type() == onnx::AttributeProto::INT)
        tensor.add_int64_data(attribute.i());
    tensor.add_dims(tensor.float_data_size() + tensor.int64_data_size());
}

void upgradeResize(onnx::NodeProto& proto, onnx::TensorProto& region) {
    region.set_data_type(onnx::TensorProto::FLOAT);
    region.add_dims(0);
    proto.set_op_type("Resize");
    proto.add_input(region.name());
    if (proto.input_size() == 3)
        proto.mutable_input()->SwapElements(1, 2);
    setTextAttribute(proto, "coordinate_transformation_mode", "asymmetric");
    setTextAttribute(proto, "nearest_mode", "floor");
}

} // namespace

bool keepsKernels(const Model& model, int opset, const Target& target) {
    const auto keepsKernel = [&](const Node& node, ElementType forFloat32) {
        const auto typesOf = [&](const std::vector<ValueId>& values) {
            std::vector<SlotType> types(values.size());
            for (std::size_t slot = 0; slot < values.size(); ++slot)
                if (values[slot] != none<ValueId>) {
                    const ValueType& type = model.values[values[slot]].type;
                    types[slot].emplace(type.kind, type.element == ElementType::Float32 ? forFloat32 : type.element);
                }
            return types;
        };
        const Signature before{&node, node.schema, typesOf(node.inputs), typesOf(node.outputs)};
        Signature after = before;
        after.schema = findSchema("", node.op, opset);
        return !target.runs(before) || (after.schema && target.runs(after));
    };
    return opsetOf(model) >= opset || std::ranges::all_of(model.nodes, [&](const Node& node) {
               return !node.schema || !node.domain.empty() ||
                      (keepsKernel(node, ElementType::Float32) && keepsKernel(node, ElementType::Float16));
           });
}

Result<> checkUpgrade(const Model& model, int opset) {
    constexpr int oldestThatRuns = 7;
    if (const int own = opsetOf(model); own > 0 && own < oldestThatRuns)
        return fail("opsets before {} broadcast differently; raise it with onnx's version converter", oldestThatRuns);
    for (const Node& node : model.nodes)
        if (!canUpgrade(model, node, opset))
            return fail("it takes opset {}, where the {} {} would mean something else", opset, printable(node.op),
                        node.id);
    return {};
}

void upgradeNode(const Draft& draft, const Node& node, onnx::NodeProto& proto, onnx::GraphProto& graph,
                 UniqueNames& names) {
    const int opset = draft.opset;
    const auto addConstant = [&](std::string_view name) -> onnx::TensorProto& {
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name(names.claim(std::string(name)));
        return tensor;
    };
    const ElementType element = node.hasInput(0) ? draft.values[node.input(0)].type.element : ElementType::Float32;
    for (const Move& move : movesOf(node, opset)) {
        onnx::TensorProto& tensor = addConstant(move.attribute);
        fillFrom(*findAttribute(*node.proto, move.attribute), element, tensor);
        while (proto.input_size() <= move.slot)
            proto.add_input("");
        proto.set_input(move.slot, tensor.name());
        removeAttribute(proto, move.attribute);
    }
    if (becomesNewResize(node, opset)) {
        upgradeResize(proto, addConstant("roi"));
    } else if (isOldScatter(node, opset)) {
        proto.set_op_type("ScatterElements");
    } else if (losesSpatial(node, opset)) {
        removeAttribute(proto, "spatial");
    } else if (mustCountOutputs(node, opset)) {
        setIntAttribute(proto, "num_outputs", proto.output_size());
    } else if (flattensAxes(node, opset)) {
        removeAttribute(proto, "axis"); // The last axis is now the default.
    } else if (losesRatio(node, opset)) {
        removeAttribute(proto, "ratio"); // It matters only in training.
    }
}

} // namespace halfscope
