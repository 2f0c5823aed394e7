#include "core/ops/runtime_schemas.h"

#include "core/base/text.h"

#include <onnx/defs/schema.h>

#include "core/base/formatted.h"
#include <array>
#include <mutex>

namespace halfscope {
namespace {

// Columns: domain, op, first version, inputs, outputs, type constraints.
constexpr std::string_view table =
#include "embedded/onnxruntime.tsv.inc"
    ;

/// The last output of those that add a skip connection is the sum.
void keepShape(onnx::InferenceContext& context, std::size_t sum) {
    for (const std::size_t output : {std::size_t{0}, sum})
        if (output < context.getNumOutputs() && onnx::hasInputShape(context, 0))
            *context.getOutputType(output) = *context.getInputType(0);
}

void addParameters(onnx::OpSchema& schema, std::string_view list, bool isInput) {
    int slot = 0;
    for (const std::string_view parameter : split(list, ';')) {
        const std::vector<std::string_view> parts = split(parameter, '=');
        if (parts.size() != 3)
            continue;
        const auto fixed = parts[2] == "o" ? onnx::OpSchema::Optional : onnx::OpSchema::Single;
        const auto option = parts[2] == "v" || parts[2] == "h" ? onnx::OpSchema::Variadic : fixed;
        const onnx::OpSchema::FormalParameter formal{
            std::string(parts[0]), std::string(), std::string(parts[1]), option, parts[2] != "h", 0};
        isInput ? schema.Input(slot++, formal) : schema.Output(slot++, formal);
    }
}

std::unique_ptr<onnx::OpSchema> makeSchema(const std::vector<std::string_view>& cells, int version) {
    auto schema = std::make_unique<onnx::OpSchema>(std::string(cells[1]), "", 0);
    schema->SetDomain(std::string(cells[0])).SinceVersion(version).AllowUncheckedAttributes();
    addParameters(*schema, cells[3], true);
    addParameters(*schema, cells[4], false);
    for (const std::string_view constraint : split(cells[5], ';')) {
        if (const std::size_t equals = constraint.find('='); equals != std::string_view::npos) {
            const std::vector<std::string_view> types = split(constraint.substr(equals + 1), ',');
            schema->TypeConstraint(std::string(constraint.substr(0, equals)),
                                   std::vector<std::string>(types.begin(), types.end()), "");
        }
    }
    // SimplifiedLayerNormalization may change the element type, which is then taken from the type variables.
    if (const SmallSet<Trait> traits = infoOf(cells[0], cells[1]).traits; traits.contains(Trait::KeepsShape)) {
        const std::size_t sum = traits.contains(Trait::AddsOperands) ? schema->outputs().size() - 1 : 0;
        const std::size_t typed = cells[1] == "SimplifiedLayerNormalization" ? 1 : 0;
        schema->TypeAndShapeInferenceFunction([sum, typed](onnx::InferenceContext& context) {
            keepShape(context, sum);
            onnx::propagateElemTypeFromInputToOutput(context, typed, 0);
        });
    }
    schema->Finalize();
    return schema;
}

const onnx::OpSchema* findRuntimeSchema(std::string_view domain, std::string_view op, int opset) {
    static std::mutex mutex;
    static std::map<std::tuple<std::string, std::string, int>, std::unique_ptr<onnx::OpSchema>> made;
    const std::scoped_lock lock(mutex);
    const auto [known, isNew] = made.try_emplace({std::string(domain), std::string(op), opset});
    const std::string start = formatted("\n{}\t{}\t", domain, op);
    for (std::size_t at = table.find(start); isNew && at != std::string_view::npos; at = table.find(start, at + 1)) {
        const std::vector<std::string_view> cells =
            split(table.substr(at + 1, table.find('\n', at + 1) - at - 1), '\t');
        const int version = cells.size() == 6 && cells[1] == op ? std::stoi(std::string(cells[2])) : opset + 1;
        if (version <= opset && (!known->second || known->second->SinceVersion() < version))
            known->second = makeSchema(cells, version);
    }
    return known->second.get();
}

} // namespace

const onnx::OpSchema* findSchema(std::string_view domain, std::string_view op, int opset) {
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(std::string(op), opset, std::string(domain));
    return schema || (!domain.empty() && domain != microsoftDomain) ? schema : findRuntimeSchema(domain, op, opset);
}

} // namespace halfscope
