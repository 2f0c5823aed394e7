#include "core/model/scale_record.h"

#include "core/base/saved_json.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"

namespace halfscope {
namespace {

constexpr std::string_view scalesKey = "halfscope.scaled_tensors";

} // namespace

ScaleRecord recordedScales(const Model& model) {
    constexpr int widestExponent = 200;
    const std::string* text = findMetadata(model.file->proto(), scalesKey);
    const Json json = text ? parseJson(*text).value_or(Json()) : Json();
    ScaleRecord record;
    if (json.is_object())
        for (const auto& [id, exponent] : json.items())
            if (exponent.is_number_integer() && exponent > -widestExponent && exponent < widestExponent)
                record[id] = exponent;
    return record;
}

void recordScales(onnx::ModelProto& model, const ScaleRecord& record) {
    setMetadata(model, scalesKey, dumpJson(Json(record)));
}

} // namespace halfscope
