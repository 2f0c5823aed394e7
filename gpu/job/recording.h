#pragma once

// Real inputs, recorded while the user's own Python runs the models.

#include "core/pipeline/pipeline.h"
#include "gpu/job/steps.h"
#include "gpu/job/work_folder.h"

namespace halfscope {

/// Either the user's program, or prompts and media for the script that we ship.
struct RecordingRequest {
    std::vector<std::string> program;
    std::vector<std::string> prompts;
    std::vector<std::filesystem::path> media; ///< Files, or folders of them.
    std::size_t steps = 0;                    ///< Tokens or denoising steps; zero for the usual number.
    std::filesystem::path python;             ///< Empty for the one on the PATH.
    bool isFresh = false;                     ///< Whether to record again what an earlier run has left.

    [[nodiscard]] bool isEmpty() const { return program.empty() && prompts.empty() && media.empty(); }
};

/// One prompt a line. Blank lines are skipped.
Result<std::vector<std::string>> readPrompts(const std::filesystem::path& file);

/// Returns folders as capture_inputs.py writes them: one for a program, or one for each prompt or file.
Result<std::vector<std::filesystem::path>> recordSamples(const Pipeline& pipeline, const RecordingRequest& request,
                                                         WorkFolder& work, const Steps& steps);

} // namespace halfscope
