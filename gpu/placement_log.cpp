#include "gpu/placement_log.h"

#include "core/export/export_model.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/select/pins.h"
#include "gpu/runnable/runnable_model.h"
#include "gpu/session.h"
#include <mutex>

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
    const SessionSettings settings{.optimization = level, .logsVerbosely = true, .entries = pinEntries(model, engine)};

    std::string log;
    std::mutex mutex;
    engine.runtime.setLogReader([&](std::string_view line) {
        const std::scoped_lock lock(mutex);
        log.append(line).push_back('\n');
    });
    const Result<> loaded = Session::create(engine, runnable, settings).map([](const Session&) {});
    engine.runtime.setLogReader({});
    HS_TRY(loaded);
    return log;
}

} // namespace halfscope
