#include "core/ops/schema_slots.h"

#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/ops/runtime_schemas.h"

#include <onnx/defs/schema.h>

namespace halfscope {
namespace {

using Parameter = onnx::OpSchema::FormalParameter;

const Parameter* parameterOf(const onnx::OpSchema* schema, Side side, std::size_t slot) {
    if (!schema)
        return nullptr;
    const auto& parameters = side == Side::Input ? schema->inputs() : schema->outputs();
    if (slot < parameters.size())
        return &parameters[slot];
    return !parameters.empty() && parameters.back().GetOption() == onnx::OpSchema::Variadic ? &parameters.back()
                                                                                            : nullptr;
}

} // namespace

std::string_view SlotRule::name() const {
    const Parameter* parameter = parameterOf(m_schema, m_side, m_slot);
    return parameter ? parameter->GetName() : std::string_view();
}

std::string_view SlotRule::typeVariable() const {
    const Parameter* parameter = parameterOf(m_schema, m_side, m_slot);
    return parameter && parameter->GetIsHomogeneous() ? parameter->GetTypeStr() : std::string_view();
}

std::string_view SlotRule::typeString() const {
    const Parameter* parameter = parameterOf(m_schema, m_side, m_slot);
    return parameter ? parameter->GetTypeStr() : std::string_view();
}

bool SlotRule::allows(const std::string& type) const {
    const Parameter* parameter = parameterOf(m_schema, m_side, m_slot);
    return parameter &&
           std::ranges::any_of(parameter->GetTypes(), [&](const std::string* each) { return *each == type; });
}

ElementType SlotRule::onlyType() const {
    const Parameter* parameter = parameterOf(m_schema, m_side, m_slot);
    if (!parameter || parameter->GetTypes().size() != 1)
        return ElementType::Unknown;
    for (int number = 1; number <= onnx::TensorProto::DataType_MAX; ++number)
        if (const auto type = static_cast<ElementType>(number); allows(schemaTypeName({}, type)))
            return type;
    return ElementType::Unknown;
}

int versionOf(const onnx::OpSchema* schema) {
    return schema ? schema->SinceVersion() : 0;
}

int opsetOf(const Model& model) {
    return opsetsOf(model.file->proto())[""];
}

bool isDefinedByFunction(const onnx::OpSchema* schema) {
    return schema && (schema->HasFunction() || schema->HasContextDependentFunction());
}

bool keepsMeaningAt(const Node& node, int opset) {
    const onnx::OpSchema* later = node.domain.empty() ? findSchema("", node.op, opset) : node.schema;
    if (later == node.schema)
        return true;
    if (!node.schema || !later || later->Deprecated())
        return false;
    // These changed their meaning, though not their signature.
    const auto crosses = [&](std::string_view op, int version) {
        return node.op == op && versionOf(node.schema) < version && versionOf(later) >= version;
    };
    if (crosses("GroupNormalization", 21) || crosses("RoiAlign", 16) || crosses("Resize", 11) || crosses("Scan", 9) ||
        crosses("DFT", 20) || (crosses("Split", 18) && node.input(1) == none<ValueId>) ||
        (crosses("BatchNormalization", 14) && node.outputs.size() > 1))
        return false;
    for (const auto& [name, attribute] : node.schema->attributes())
        if (const auto same = later->attributes().find(name);
            same != later->attributes().end() &&
            same->second.default_value.SerializeAsString() != attribute.default_value.SerializeAsString())
            return false;
    try {
        later->Verify(*node.proto);
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

std::string_view documentationOf(const Node& node) {
    return node.schema && node.schema->doc() ? node.schema->doc() : "";
}

} // namespace halfscope
