#pragma once

#include "core/base/result.h"

#include <string>
#include <vector>

namespace halfscope::gpu_check {

using Words = std::vector<std::string>;

struct Finished {
    int code = 0; ///< As a shell gives it: 128 and the number of a signal that ended the program.
    std::string output;
    std::string errors;

    [[nodiscard]] std::string describeEnd() const;
};

/// Runs a program, and ends it after `seconds`.
Result<Finished> runProgram(const Words& command, double seconds);

} // namespace halfscope::gpu_check
