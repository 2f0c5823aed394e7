#include "gpu/placement_log.h"

#include "core/export/export_model.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/select/pins.h"
#include "gpu/runnable/runnable_model.h"
#include "gpu/session.h"

namespace halfscope {

std::vector<std::pair<std::string, std::string>> pinEntries(const Model& model, const Engine& engine) {
    const std::string* setting = findMetadata(model.file->proto(), layerSettingKey);
    if (!setting || plannedTargetOf(model).gpu().key != keyOf(engine.kind))
        return {};
    return {{std::string(layerSettingKey), *setting}};
}

Result<std::string> logPlacement(const Model& model, const Engine& engine, GraphOptimizationLevel level,
                                 const JobContext& job) {
    HS_TRY(requireComplete(model));
    job.report("Loading the model into ONNX Runtime");
    HS_ASSIGN(const RunnableModel runnable, makeRunnable(model, {}, job));
    std::string log;
    HS_TRY(Session::create(engine, runnable,
                           {.optimization = level, .verboseLog = &log, .entries = pinEntries(model, engine)}));
    return log;
}

} // namespace halfscope
