#include "app/cli/commands.h"

#include <iostream>

namespace halfscope::cli {
namespace {

Result<> dispatch(const Arguments& arguments, Console& console) {
    switch (arguments.command) {
    case Command::Profile: return runProfile(arguments, console);
    case Command::Ranges: return runRanges(arguments, console);
    case Command::Risks: return runRisks(arguments, console);
    case Command::Convert: return runConvert(arguments, console);
    case Command::Script: return runScript(arguments, console);
    case Command::Place: return runPlace(arguments, console);
    case Command::Sample: return runSample(arguments, console);
    case Command::Merge: return runMerge(arguments, console);
    case Command::Verify: return runVerify(arguments, console);
    case Command::Tune: return runTune(arguments, console);
    case Command::Time: return runTime(arguments, console);
    case Command::Fusions: return runFusions(arguments, console);
    case Command::Doctor: return runDoctor(arguments, console);
    case Command::Info: break;
    }
    return runInfo(arguments, console);
}

ExitCode run(int count, char** values) {
    const auto parsed = parseArguments(count, values);
    const auto* arguments = std::get_if<Arguments>(&parsed);
    if (!arguments)
        return std::get<ExitCode>(parsed);
    Console console(*arguments);
    Result<> result = dispatch(*arguments, console);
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
