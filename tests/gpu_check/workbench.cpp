#include "tests/gpu_check/workbench.h"

#include "core/base/text.h"
#include "tests/gpu_check/weights.h"

namespace halfscope::gpu_check {

Result<Finished> Workbench::run(const std::string& program, const Words& arguments) {
    Words command{(m_bundle / program).string()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    m_lastCommand = join(command, " ");
    HS_ASSIGN(Finished finished, runProgram(command, m_limit - seconds()));
    m_lastErrors = finished.errors;
    return finished;
}

Result<Json> Workbench::cli(Words arguments) {
    constexpr int missedLimit = 3;
    arguments.emplace_back("--json");
    HS_ASSIGN(const Finished finished, run("bin/halfscope-cli", arguments));
    if (finished.code != 0 && finished.code != missedLimit)
        return fail("halfscope-cli {} {}", arguments.front(), finished.describeEnd());
    return within("halfscope-cli printed no JSON", parseJson(finished.output));
}

std::string Workbench::fileOf(const std::string& model, const std::string& name) const {
    return (m_bundle / "models" / model / name).string();
}

Result<std::string> Workbench::original(const std::string& model) {
    HS_TRY(within("cannot make the weights", fillWeights(m_bundle / "models" / model)));
    return fileOf(model, "model.onnx");
}

Result<std::string> Workbench::cpuProfile(const std::string& model) {
    std::string path = fileOf(model, "cpu.profile");
    if (!std::filesystem::exists(path)) {
        HS_ASSIGN(const std::string source, original(model));
        HS_TRY(cli({"profile", source, "--inputs", fileOf(model, "samples"), "--device", "cpu", "-o", path}));
    }
    return path;
}

Result<std::string> Workbench::exported(const std::string& model, const Conversion& conversion) {
    const auto& [format, fusions, target] = conversion;
    std::string path = fileOf(model, formatted("{}-{}-{}.onnx", format, fusions, target));
    if (!std::filesystem::exists(path)) {
        HS_ASSIGN(const std::string source, original(model));
        HS_ASSIGN(const std::string profile, cpuProfile(model));
        HS_TRY(cli({"convert", source, "--profile", profile, "--to", format, "--fuse", fusions, "--target", target,
                    "-o", path}));
    }
    return path;
}

} // namespace halfscope::gpu_check
