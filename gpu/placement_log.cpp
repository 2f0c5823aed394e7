#include "gpu/placement_log.h"

#include "core/model/protos.h"
#include "core/placement/pins.h"
#include "core/reader/load_model.h"
#include "core/reader/model_file.h"
#include "core/writer/runnable_model.h"
#include "gpu/session.h"
#include <mutex>

namespace halfscope {

Result<std::string> logPlacement(const Model& model, const Engine& engine, GraphOptimizationLevel level,
                                 const JobContext& job) {
    HS_TRY(requireComplete(model));
    job.report("Loading the model into ONNX Runtime");
    HS_ASSIGN(const RunnableModel runnable, makeRunnable(model, {}));
    SessionSettings settings{.optimization = level, .logsVerbosely = true};
    if (const std::string* setting = findMetadata(model.file->proto(), layerSettingKey))
        settings.entries.emplace_back(layerSettingKey, *setting);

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
