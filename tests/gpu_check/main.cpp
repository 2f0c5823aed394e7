// Runs the GPU bundle's steps within a budget of time, and saves the report after each.

#include "core/base/file.h"
#include "core/base/text.h"
#include "tests/gpu_check/report.h"
#include "tests/gpu_check/steps.h"
#include "tests/gpu_check/survey.h"

#include <CLI/CLI.hpp>
#include <iostream>
#include <regex>

namespace halfscope::gpu_check {
namespace {

struct Options {
    std::filesystem::path bundle;
    std::filesystem::path results;
    std::string only;
    double budget = 450;
    double timeScale = 1;
    bool isRehearsal = false;
};

/// Runs `step`. Whatever goes wrong, a key that is missing from a program's JSON too, fails this step alone.
StepReport attempt(const Step& step, const Options& options) {
    Workbench bench(options.bundle, step.limit * options.timeScale);
    Result<Findings> findings;
    try {
        findings = step.run(bench);
    } catch (const std::exception& error) {
        findings = fail("{}", error.what());
    }

    StepReport report{.name = step.name(), .verdict = Verdict::Failed, .reason = {}, .seconds = bench.seconds()};
    report.warnings.assign(bench.warnings().begin(), bench.warnings().end());
    if (findings) {
        report.figures = findings->figures;
        report.printed = findings->printed;
    }
    if (!findings)
        report.reason = findings.error().message;
    else if (options.isRehearsal && step.device == "cuda" && step.needsArithmetic)
        report.verdict = Verdict::Ran;
    else if (!findings->fault.empty())
        report.reason = findings->fault;
    else
        report.verdict = findings->isJudged ? Verdict::Passed : Verdict::Ran;
    if (report.verdict == Verdict::Failed) {
        report.command = bench.lastCommand();
        report.errors = bench.lastErrors();
    }
    return report;
}

/// Adds the lines "label: value" that the bundle's maker and run.sh left.
Result<> addFacts(Report& report, const std::filesystem::path& path) {
    HS_ASSIGN(const std::string text, readWholeFile(path));
    for (const std::string_view line : split(text, '\n'))
        if (const std::size_t colon = line.find(": "); colon != std::string_view::npos)
            report.machine.emplace_back(line.substr(0, colon), line.substr(colon + 2));
    return {};
}

Result<Report> runSteps(const Options& options) {
    const Stopwatch stopwatch;
    Report report{.isRehearsal = options.isRehearsal};
    std::vector<Step> steps = allSteps(options.isRehearsal ? 1 : 30);
    std::erase_if(
        steps, [only = std::regex(options.only)](const Step& step) { return !std::regex_search(step.name(), only); });
    if (steps.empty())
        return fail("no step's name matches '{}'", options.only);

    // If doctor itself fails, no device is known to be absent, and every step is tried.
    Survey survey;
    const auto examine = [&](Workbench& bench) -> Result<Findings> {
        HS_ASSIGN(survey, surveyMachine(bench, options.isRehearsal));
        report.machine.insert(report.machine.begin(), survey.facts.begin(), survey.facts.end());
        report.hasNoGpu = survey.absent.size() == 2;
        return Findings{.fault = survey.fault};
    };
    steps.insert(steps.begin(), {"both", "devices are usable", 60, examine});

    HS_TRY(addFacts(report, options.bundle / "facts"));
    for (const Step& step : steps)
        report.steps.push_back({step.name()});
    HS_TRY(report.save(options.results));
    for (std::size_t index = 0; index < steps.size(); ++index) {
        const Step& step = steps[index];
        StepReport& outcome = report.steps[index];
        if (std::ranges::count(survey.absent, step.device) > 0)
            outcome.reason = "there is no GPU for it";
        else if (stopwatch.seconds() + (step.limit * options.timeScale) > options.budget * options.timeScale)
            outcome.reason = "too little time was left";
        else
            outcome = attempt(step, options);
        report.seconds = stopwatch.seconds();
        std::cout << outcome.describe() << std::flush;
        HS_TRY(report.save(options.results));
    }
    return report;
}

} // namespace
} // namespace halfscope::gpu_check

int main(int count, char** arguments) try {
    using namespace halfscope::gpu_check;
    Options options;
    CLI::App app("Checks Halfscope on this machine's GPU.");
    app.option_defaults()->take_last();
    app.add_option("bundle", options.bundle, "The unpacked bundle")->required();
    app.add_option("results", options.results, "The folder for the reports")->required();
    app.add_option("--only", options.only, "Run only the steps whose names match this regular expression");
    app.add_option("--budget", options.budget, "Seconds for all steps together");
    app.add_option("--time-scale", options.timeScale, "Multiplies the budget and each step's limit");
    app.add_flag("--rehearsal", options.isRehearsal, "CUDA is stand-ins, and WebGPU is software");
    CLI11_PARSE(app, count, arguments);

    const halfscope::Result<Report> report = runSteps(options);
    if (!report) {
        std::cerr << "gpu_check: " << report.error().message << '\n';
        return 1;
    }
    std::cout << '\n' << report->summary() << "The reports are in " << options.results.string() << '\n';
    if (report->count(Verdict::Failed) > 0)
        return 1;
    return report->count(Verdict::Skipped) > 0 ? 3 : 0;
} catch (const std::exception& error) {
    std::cerr << "gpu_check: " << error.what() << '\n';
    return 1;
}
