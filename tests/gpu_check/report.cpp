#include "tests/gpu_check/report.h"

#include "core/base/staged_file.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace halfscope::gpu_check {
namespace {

const char* nameOf(Verdict verdict) {
    return std::array{"passed", "ran", "failed", "skipped"}.at(static_cast<std::size_t>(verdict));
}

std::string tailOf(const std::string& text) {
    constexpr std::size_t most = 3000;
    return text.size() > most ? "..." + text.substr(text.size() - most) : text;
}

std::string indented(std::string_view text) {
    std::string lines;
    for (const std::string_view line : split(text, '\n'))
        if (!line.empty())
            lines += formatted("         {}\n", printable(line));
    return lines;
}

std::string describeFigures(const Json& figures) {
    std::vector<std::string> parts;
    for (const auto& [name, value] : figures.items()) {
        const std::string shown = value.is_number_float() ? formatted("{:.4g}", value.get<double>()) : dumpJson(value);
        parts.push_back(formatted("{} {}", name, shown));
    }
    return join(parts, ", ");
}

std::string toText(const Report& report) {
    std::string text = "Halfscope's GPU check\n\n" + report.summary() + "\n";
    for (const auto& [label, value] : report.machine)
        text += formatted("{:<20} {}\n", label, value);
    text += "\nA step that only \"ran\" has figures that were not held against a limit.\n\n";
    for (const StepReport& step : report.steps)
        text += step.describe();
    return text;
}

Json toJson(const Report& report) {
    Json json{{"rehearsal", report.isRehearsal},
              {"ok", report.count(Verdict::Failed) + report.count(Verdict::Skipped) == 0},
              {"summary", trimmed(report.summary())},
              {"seconds", report.seconds}};
    for (const auto& [label, value] : report.machine)
        json["machine"][label] = value;
    for (const StepReport& step : report.steps)
        json["steps"].push_back({{"name", step.name},
                                 {"verdict", nameOf(step.verdict)},
                                 {"reason", step.reason},
                                 {"seconds", step.seconds},
                                 {"figures", step.figures},
                                 {"printed", step.printed},
                                 {"warnings", step.warnings},
                                 {"command", step.command},
                                 {"stderr", tailOf(step.errors)}});
    return json;
}

} // namespace

std::string StepReport::describe() const {
    if (verdict == Verdict::Skipped)
        return formatted("{:<8} {}: {}\n", nameOf(verdict), name, reason);
    return formatted("{:<8} {} ({:.1f} s)\n", verdict == Verdict::Failed ? "FAILED" : nameOf(verdict), name, seconds) +
           indented(reason) + indented(describeFigures(figures)) + indented(printed) + indented(join(warnings, "\n")) +
           indented(command) + indented(tailOf(errors));
}

std::size_t Report::count(Verdict verdict) const {
    return std::ranges::count(steps, verdict, &StepReport::verdict);
}

std::string Report::summary() const {
    std::string text;
    if (isRehearsal)
        text +=
            "This is a REHEARSAL, with no GPU. CUDA is stand-ins that compute nothing, so its errors and times mean "
            "nothing.\nWebGPU is software: its errors are real, and its times are not a GPU's.\n";
    if (hasNoGpu)
        text += "No GPU was found, so nothing was checked.\n";
    return text + formatted("{} passed, {} ran, {} failed and {} were skipped, in {:.0f} s.\n", count(Verdict::Passed),
                            count(Verdict::Ran), count(Verdict::Failed), count(Verdict::Skipped), seconds);
}

Result<> Report::save(const std::filesystem::path& folder) const {
    HS_TRY(writeWholeFile(folder / "report.txt", toText(*this)));
    return writeWholeFile(folder / "report.json", dumpJson(toJson(*this), 1) + "\n");
}

} // namespace halfscope::gpu_check
