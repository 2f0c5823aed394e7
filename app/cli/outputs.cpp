#include "app/cli/outputs.h"

#include "core/base/staged_file.h"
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

} // namespace halfscope::cli
