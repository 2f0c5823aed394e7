#include "app/cli/profile_report.h"

#include "core/base/text.h"

namespace halfscope::cli {

Json runToJson(const Profile& profile) {
    return {{"samples", profile.samples},
            {"device", profile.device},
            {"run_seconds", profile.runSeconds},
            {"runtime_version", profile.runtimeVersion},
            {"random_inputs", profile.hasRandomInputs},
            {"emulated", profile.isEmulated}};
}

Report reportOn(const Profile& profile, const std::filesystem::path& path) {
    Report report{runToJson(profile),
                  formatted("Wrote {}: {}, run in {:.2f} s\nRan {}\n", path.string(),
                            countOf(profile.tensors.size(), "tensor"), profile.runSeconds, describeRun(profile))};
    report.json["tensors"] = profile.tensors.size();
    report.json["never_ran"] = profile.neverRan;
    if (!profile.neverRan.empty())
        report.text +=
            formatted("{} never ran, in branches that no sample took\n", countOf(profile.neverRan.size(), "node"));
    return report;
}

Report emptyPipelineReport() {
    return {{{"samples", 0}, {"run_seconds", 0}, {"models", Json::object()}}};
}

void addToPipelineReport(Report& all, const std::string& name, const Report& ofModel) {
    all.json["models"][name] = ofModel.json;
    all.json["device"] = ofModel.json["device"];
    all.json["samples"] = all.json["samples"].get<std::uint64_t>() + ofModel.json["samples"].get<std::uint64_t>();
    all.json["run_seconds"] = all.json["run_seconds"].get<double>() + ofModel.json["run_seconds"].get<double>();
    all.text += ofModel.text;
}

} // namespace halfscope::cli
