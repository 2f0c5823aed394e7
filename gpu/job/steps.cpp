#include "gpu/job/steps.h"

#include "core/base/text.h"

#include <chrono>
#include <memory>

namespace halfscope {
namespace {

/// Estimates the time left from how fast progress has counted up.
class Pace {
public:
    /// Empty until there is enough to go by.
    std::string timeLeft(const Progress& progress) {
        const auto now = std::chrono::steady_clock::now();
        if (progress.total != m_last.total || progress.done < m_last.done) {
            m_start = now;
            m_doneAtStart = progress.done;
        }
        m_last = progress;
        const double seconds = std::chrono::duration<double>(now - m_start).count();
        if (seconds < 2 || progress.done == m_doneAtStart || progress.done >= progress.total)
            return {};
        const double left = seconds * static_cast<double>(progress.total - progress.done) /
                            static_cast<double>(progress.done - m_doneAtStart);
        return left < 90 ? formatted(", about {:.0f} s left", std::ceil(left))
                         : formatted(", about {:.0f} min left", left / 60);
    }

private:
    std::chrono::steady_clock::time_point m_start;
    std::uint64_t m_doneAtStart = 0;
    Progress m_last;
};

} // namespace

JobContext Steps::start(std::string_view step) const {
    const std::string title = subject.empty() ? std::string(step) : formatted("{}: {}", subject, step);
    note(title);
    const auto show = [outer = job, name = subject, pace = std::make_shared<Pace>()](const Progress& progress) {
        outer.report(formatted("{}{}{}{}", name, name.empty() ? "" : ": ", progress.stage, pace->timeLeft(progress)),
                     progress.done, progress.total);
    };
    return {job.stop, show};
}

Steps Steps::about(std::string_view model, std::size_t index, std::size_t count) const {
    Steps steps = *this;
    steps.subject = printable(model) + (count > 1 ? formatted(" ({} of {})", index + 1, count) : "");
    return steps;
}

} // namespace halfscope
