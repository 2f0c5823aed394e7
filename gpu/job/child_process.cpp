#include "gpu/job/child_process.h"

#include "core/base/text.h"

#include <array>
#include <reproc++/reproc.hpp>

namespace halfscope {
namespace {

/// A progress bar redraws its line after a carriage return, and only its last state counts.
void handOnLines(std::string& pending, const std::function<void(std::string_view)>& takeLine) {
    std::erase(pending, '\0'); // On Windows, ONNX Runtime writes its log in wide characters.
    for (std::size_t end = pending.find('\n'); end != std::string::npos; end = pending.find('\n')) {
        const std::string_view line = trimmed(std::string_view(pending).substr(0, end));
        if (!line.empty())
            takeLine(line.substr(line.rfind('\r') + 1));
        pending.erase(0, end + 1);
    }
}

} // namespace

Result<std::optional<int>> runChild(const std::vector<std::string>& command,
                                    const std::function<void(std::string_view)>& takeLine, const JobContext& job) {
    constexpr reproc::milliseconds patience(3000);
    constexpr reproc::milliseconds glance(100);
    reproc::options options;
    options.redirect.in.type = reproc::redirect::parent;
    options.redirect.err.type = reproc::redirect::stdout_;
    options.stop = {.first = {reproc::stop::terminate, patience}, .second = {reproc::stop::kill, patience}};
    reproc::process child;
    if (const std::error_code error = child.start(command, options)) {
        if (error == std::errc::no_such_file_or_directory)
            return std::nullopt;
        return fail("cannot start {}: {}", printable(command.front()), error.message());
    }

    std::string pending;
    std::array<std::uint8_t, 4096> buffer{};
    // Its own children may hold the pipe open, so its exit is the end.
    for (int interests = reproc::event::out | reproc::event::exit;;) {
        HS_TRY(job.checkpoint());
        const auto [events, error] = child.poll(interests, glance);
        if ((events & reproc::event::out) != 0) {
            const auto [size, closed] = child.read(reproc::stream::out, buffer.data(), buffer.size());
            if (closed)
                interests = reproc::event::exit;
            else
                pending.append(buffer.begin(), buffer.begin() + size);
            handOnLines(pending, takeLine);
        } else if ((events & reproc::event::exit) != 0 || (error && error != std::errc::interrupted)) {
            break;
        }
    }
    handOnLines(pending += '\n', takeLine);
    const auto [code, error] = child.wait(reproc::infinite);
    HS_TRY(job.checkpoint());
    if (error)
        return fail("lost track of {}: {}", printable(command.front()), error.message());
    return code;
}

} // namespace halfscope
