#pragma once

#include "core/base/job.h"

namespace halfscope {

/// How a long job speaks to its user.
struct Steps {
    JobContext job;
    std::function<void(const std::string&)> note;
    std::function<void(const std::vector<std::string>&)> warn;
    std::string subject; ///< What is being worked on, such as "unet (2 of 4)".

    /// Announces a step. The progress of the context that it returns names the subject, the step and the time left.
    [[nodiscard]] JobContext start(std::string_view step) const;
    [[nodiscard]] Steps about(std::string_view model, std::size_t index, std::size_t count) const;
};

} // namespace halfscope
