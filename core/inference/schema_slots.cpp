#include "core/inference/schema_slots.h"

#include "core/model/protos.h"
#include "core/reader/model_file.h"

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

int schemaVersionOf(const Node& node) {
    return node.schema ? node.schema->SinceVersion() : 0;
}

const onnx::OpSchema* findSchema(const Model& model, const std::string& op) {
    return onnx::OpSchemaRegistry::Schema(op, opsetsOf(model.file->proto())[""]);
}

bool isDefinedByFunction(const Node& node) {
    return node.schema && (node.schema->HasFunction() || node.schema->HasContextDependentFunction());
}

std::string_view documentationOf(const Node& node) {
    return node.schema && node.schema->doc() ? node.schema->doc() : "";
}

} // namespace halfscope
