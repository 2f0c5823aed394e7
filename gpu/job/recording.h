#pragma once

// Real inputs, recorded while the user's own Python runs the models.

#include "core/inputs/input_choice.h"
#include "core/pipeline/pipeline.h"
#include "gpu/job/steps.h"
#include "gpu/job/work_folder.h"

namespace halfscope {

struct SampleRequest {
    InputChoice inputs;
    std::vector<std::string> program; ///< The user's own, which makes all the inputs if there is one.
    std::filesystem::path python;     ///< Empty for the one on the PATH.
    bool isFresh = false;             ///< Whether to record again what an earlier run has left.

    [[nodiscard]] bool isRecorded() const { return !program.empty() || inputs.isRecorded(); }
};

/// One prompt a line. Blank lines are skipped.
Result<std::vector<std::string>> readPrompts(const std::filesystem::path& file);

/// Returns folders as capture_inputs.py writes them: one for a program, or one for each prompt or file.
Result<std::vector<std::filesystem::path>> recordSamples(const Pipeline& pipeline, const SampleRequest& request,
                                                         WorkFolder& work, const Steps& steps);

} // namespace halfscope
