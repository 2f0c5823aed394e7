#pragma once

#include "core/base/result.h"

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

namespace halfscope {

struct Progress {
    std::string stage;
    std::uint64_t done = 0;
    std::uint64_t total = 0; ///< Zero when the amount of work is unknown.
};

/// How long work learns that it should stop, and tells how far it is. `onProgress` runs on the calling thread.
struct JobContext {
    std::stop_token stop;
    std::function<void(const Progress&)> onProgress;

    void report(std::string_view stage, std::uint64_t done = 0, std::uint64_t total = 0) const {
        if (onProgress)
            onProgress({std::string(stage), done, total});
    }

    [[nodiscard]] Result<> checkpoint() const {
        if (stop.stop_requested())
            return cancelled();
        return {};
    }
};

} // namespace halfscope
