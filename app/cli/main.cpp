#include "app/cli/command.h"
#include "core/base/long_paths.h"

#include <array>
#include <iostream>

namespace halfscope::cli {
namespace {

constexpr auto commands = std::to_array<CommandEntry>({
    {"auto", "Convert a model or a pipeline's folder, and prove the result on real inputs", makeAutoCommand},
    {"info", "Show what a model declares", makeInfoCommand},
    {"profile", "Run a model, or a pipeline's folder, and measure every float tensor", makeProfileCommand},
    {"merge", "Join profiles of one model or pipeline, as if one run had had all their samples", makeMergeCommand},
    {"ranges", "List the ranges in a profile", makeRangesCommand},
    {"risks", "List the nodes that are at risk or blocked, and why", makeRisksCommand},
    {"convert", "Write a model, or a pipeline's folder, in half precision", makeConvertCommand},
    {"script", "Write the block list as a script or a list", makeScriptCommand},
    {"verify", "Compare a converted model or folder with its original", makeVerifyCommand},
    {"compare", "List what differs between two models, and find where their values part", makeCompareCommand},
    {"extract", "Save some nodes as a model of their own, with the inputs that a sample gave them", makeExtractCommand},
    {"tune", "Find a small block list that meets an error limit", makeTuneCommand},
    {"time", "Measure how fast models run, side by side", makeTimeCommand},
    {"place", "Predict what runs on the GPU; with a conversion flag, for the converted model", makePlaceCommand},
    {"fusions", "List what can be fused, and what nearly can", makeFusionsCommand},
    {"doctor", "Show runtimes and devices, and why each GPU is or is not usable", makeDoctorCommand},
    {"sample", "Write a small UNet that overflows, to try the other commands on", makeSampleCommand},
});

ExitCode run(int count, char** values) {
    allowLongPaths();
    const auto parsed = parseCommandLine(commands, count, values);
    const auto* invocation = std::get_if<Invocation>(&parsed);
    if (!invocation)
        return std::get<ExitCode>(parsed);
    Console console(invocation->console);
    Result<> result = invocation->command->run(console);
    if (result && !std::cout.flush())
        result = fail("cannot write the result to standard output");
    if (result)
        return console.isLimitMet() ? ExitCode::Done : ExitCode::LimitMissed;
    console.fail(result.error());
    return ExitCode::Failed;
}

} // namespace
} // namespace halfscope::cli

int main(int count, char** values) {
    using halfscope::cli::ExitCode;
    try {
        return static_cast<int>(halfscope::cli::run(count, values));
    } catch (const std::bad_alloc&) {
        std::cerr << "error: out of memory\n";
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << '\n';
    }
    return static_cast<int>(ExitCode::Failed);
}
