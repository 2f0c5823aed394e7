#include "app/cli/outputs.h"

#include "core/base/staged_file.h"
#include "core/export/export_model.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"

namespace halfscope::cli {

Result<> checkOutput(const Model& model, const Paths& read, const std::filesystem::path& output) {
    if (output.empty())
        return {};
    HS_TRY(model.file->refuseAsOutput(output));
    if (std::ranges::any_of(read, [&](const auto& path) { return isSameFile(path, output); }))
        return fail("{} is an input of this command, so it is not overwritten; choose another name", output.string());
    HS_TRY(StagedFile::create(output));
    return {};
}

Result<ModelPtr> exportForTrial(const PlanPtr& plan, const RangeTable& ranges, const ScratchFolder& folder,
                                const JobContext& job) {
    // Otherwise the disk would hold two for a while.
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path(), ignored))
        std::filesystem::remove(entry.path(), ignored);
    HS_TRY(exportModel(plan, ranges, folder / "trial.onnx", job));
    return loadModel(folder / "trial.onnx", job);
}

} // namespace halfscope::cli
