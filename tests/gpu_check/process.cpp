#include "tests/gpu_check/process.h"

#include "core/base/file.h"
#include "core/base/scratch_folder.h"
#include "core/interchange/quoting.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>

namespace halfscope::gpu_check {
namespace {

constexpr int timedOut = 124;
constexpr int signalled = 128;

} // namespace

std::string Finished::describeEnd() const {
    if (code == timedOut)
        return "passed the step's time limit";
    if (code > signalled)
        return formatted("was ended by a signal ({})", strsignal(code - signalled));
    return formatted("exited with {}", code);
}

Result<Finished> runProgram(const Words& command, double seconds) {
    HS_ASSIGN(const ScratchPtr folder, ScratchFolder::create());
    // A limit of zero would mean none.
    std::string line = formatted("exec timeout --foreground --kill-after=3 {:.2f}", std::max(seconds, 0.01));
    for (const std::string& word : command)
        line += " " + shellWord(word);
    line += formatted(" </dev/null >{} 2>{}", shellWord((*folder / "output").string()),
                      shellWord((*folder / "errors").string()));

    const int status = std::system(line.c_str()); // NOLINT(bugprone-command-processor): every word is quoted.
    if (status == -1)
        return fail("cannot start {}: {}", command.front(), std::strerror(errno));
    Finished finished{.code = WIFSIGNALED(status) ? signalled + WTERMSIG(status) : WEXITSTATUS(status)};
    HS_ASSIGN(finished.output, readWholeFile(*folder / "output"));
    HS_ASSIGN(finished.errors, readWholeFile(*folder / "errors"));
    return finished;
}

} // namespace halfscope::gpu_check
