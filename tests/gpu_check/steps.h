#pragma once

#include "tests/gpu_check/checks.h"

#include <functional>

namespace halfscope::gpu_check {

struct Step {
    std::string device;
    std::string subject;
    double limit = 0; ///< In seconds.
    std::function<Result<Findings>(Workbench&)> run;
    /// False if its figures come from the runtime's host code, which is real in a rehearsal too.
    bool needsArithmetic = true;

    [[nodiscard]] std::string name() const { return device + " " + subject; }
};

/// The most valuable first. What is timed is run `runs` times.
std::vector<Step> allSteps(int runs);

} // namespace halfscope::gpu_check
