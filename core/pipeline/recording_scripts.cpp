#include "core/pipeline/recording_scripts.h"

#include "core/base/digest.h"
#include "core/base/staged_file.h"

namespace halfscope {
namespace {

constexpr std::string_view captureScript =
#include "embedded/capture_inputs.py.inc"
    ;
constexpr std::string_view pipelineScript =
#include "embedded/run_pipeline.py.inc"
    ;
constexpr std::string_view startUpScript =
#include "embedded/sitecustomize.py.inc"
    ;

} // namespace

Result<std::string> writeRecordingScripts(const std::filesystem::path& folder) {
    HS_TRY(writeWholeFile(folder / "capture_inputs.py", captureScript));
    HS_TRY(writeWholeFile(folder / "run_pipeline.py", pipelineScript));
    HS_TRY(writeWholeFile(folder / "sitecustomize.py", startUpScript));
    return digestOf(formatted("{}{}{}", captureScript, pipelineScript, startUpScript));
}

} // namespace halfscope
