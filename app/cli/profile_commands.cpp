#include "app/cli/commands.h"

#include "core/base/text.h"
#include "core/ranges/range_json.h"
#include "core/reader/load_model.h"

namespace halfscope::cli {

Result<RangeTable> loadRanges(const Model& model, const Arguments& arguments, Console& console) {
    if (!arguments.profile)
        return constantRanges(model);
    HS_ASSIGN(const Profile profile, loadProfile(*arguments.profile));
    HS_ASSIGN(RangeTable ranges, profiledRanges(model, profile));
    console.warn(ranges.notices);
    return ranges;
}

Result<> runProfile(const Arguments& arguments, Console& console) {
    if (arguments.device.starts_with("cuda"))
        return fail("this Halfscope cannot profile on CUDA; use --device cpu");
    HS_ASSIGN(const ModelPtr model, loadModel(arguments.model, console.job()));
    HS_TRY(checkOutput(*model, arguments));
    HS_ASSIGN(const SampleSource samples, arguments.inputs.empty() ? randomSamples(model, arguments.random)
                                                                   : samplesFromFiles(model, arguments.inputs));
    console.blameCrashesOnRuntime();
    HS_ASSIGN(const Profile profile, profileModel(*model, samples, arguments.runtime, console.job()));
    HS_TRY(saveProfile(profile, arguments.output));

    if (std::ranges::any_of(model->values,
                            [](const Value& value) { return value.type.element == ElementType::Float16; }))
        console.warn(
            {{"the CPU computes float16 nodes in float32, so this profile does not show that they are safe on a GPU"}});
    console.result({{"samples", profile.samples},
                    {"device", profile.device},
                    {"run_seconds", profile.runSeconds},
                    {"runtime_version", profile.runtimeVersion},
                    {"random_inputs", profile.hasRandomInputs},
                    {"tensors", profile.tensors.size()}},
                   std::format("Wrote {}: {}, run in {:.2f} s\nRan {}\n{}", arguments.output.string(),
                               countOf(profile.tensors.size(), "tensor"), profile.runSeconds, describeRun(profile),
                               samples.isRandom ? "Used " + samples.describe(0) + "\n" : ""));
    return {};
}

Result<> runRanges(const Arguments& arguments, Console& console) {
    HS_ASSIGN(const ModelPtr model, loadModel(arguments.model, console.job()));
    HS_ASSIGN(const RangeTable ranges, loadRanges(*model, arguments, console));
    const Profile run = ranges.run.value_or(Profile());
    Json tensors = Json::object();
    std::vector<std::vector<std::string>> rows{{"MIN", "MAX", "NAN", "INF", "TENSOR"}};
    for (const ValueId value : model->values.ids()) {
        if (const Range* range = ranges.find(value)) {
            const std::string& id = model->values[value].id;
            const auto shown = [&](float number) { return range->hasFinite() ? formatNumber(number) : "-"; };
            tensors[id] = rangeToJson(*range);
            rows.push_back(
                {shown(range->min), shown(range->max), std::to_string(range->nan), std::to_string(range->inf), id});
        }
    }
    console.result({{"tensors", tensors},
                    {"samples", run.samples},
                    {"device", run.device},
                    {"runtime_version", run.runtimeVersion},
                    {"random_inputs", run.hasRandomInputs}},
                   std::format("{}\nFrom {}\n", formatTable(rows), describeRun(run)));
    return {};
}

} // namespace halfscope::cli
