#include "app/cli/commands.h"
#include "app/cli/loading.h"
#include "app/cli/place_report.h"
#include "core/base/staged_file.h"
#include "core/placement/reasons.h"
#include "core/reader/load_model.h"
#include "gpu/placement_log.h"

namespace halfscope::cli {
namespace {

Result<> predict(PlaceFindings& findings, const PlanOptions& options) {
    findings.pins = options.pins;
    const Subject& subject = *findings.subject;
    if (findings.plan) {
        HS_ASSIGN(findings.plan, makePlan(findings.subject, findings.ranges, options));
        findings.placement = predictPlacement(*findings.plan);
    } else {
        HS_ASSIGN(const ResolvedPins pins, resolvePins(*subject.model, subject.scopes, options.pins));
        findings.placement = predictPlacement(*subject.model, Release::named(options.release), pins);
    }
    return {};
}

Result<PlanOptions> load(PlaceFindings& findings, const Arguments& arguments, Console& console) {
    if (arguments.hasPlanFlags) {
        HS_ASSIGN(Planned planned, loadPlan(arguments, console));
        findings = {planned.plan->subject, planned.plan, std::move(planned.ranges)};
        return planned.plan->options;
    }
    HS_ASSIGN(findings.subject, loadSubject(arguments.model, console.job()));
    HS_TRY(requireSound(*findings.subject->model));
    console.warn(findings.subject->model->notices);
    findings.ranges = constantRanges(*findings.subject->model);
    return loadOptions(*findings.subject, arguments, console);
}

/// A plan or pins reach the runtime only through an export.
Result<> measure(PlaceFindings& findings, const Arguments& arguments, Console& console) {
    if (arguments.runtime.device == EngineKind::WebGpu)
        return fail("placement is predicted and measured for CUDA, not for WebGPU");
    console.blameCrashesOnRuntime();
    HS_ASSIGN(const Engine engine, within("cannot measure", Devices(arguments.runtime).openCudaProvider()));
    HS_ASSIGN(const ScratchPtr folder, ScratchFolder::create());
    ModelPtr model = findings.subject->model;
    PlanPtr plan = findings.plan;
    if (!plan && !findings.pins.rules.empty()) {
        HS_ASSIGN(plan, makePlan(findings.subject, findings.ranges, {.format = Format::Fp32, .pins = findings.pins}));
    }
    if (plan) {
        HS_ASSIGN(model, exportForTrial(plan, findings.ranges, *folder, console.job()));
    }
    HS_ASSIGN(const std::string log, logPlacement(*model, engine, arguments.place.optimization, console.job()));
    if (!arguments.place.savedLog.empty())
        HS_TRY(writeWholeFile(arguments.place.savedLog, log));
    HS_ASSIGN(findings.measurement,
              within("the runtime's log is of no use", parseMeasurement(*findings.subject->model, log)));
    findings.measuredBy = formatted("ONNX Runtime {} with graph optimization {}", engine.runtime.version(),
                                    arguments.place.optimization == ORT_DISABLE_ALL ? "off" : "on");
    return {};
}

Result<> importMeasurement(PlaceFindings& findings, const std::filesystem::path& path) {
    HS_ASSIGN(const Measurement measurement, loadMeasurement(*findings.subject->model, path));
    for (const Device device : {Device::Cpu, Device::Cuda}) {
        if (const std::optional<Fit> fit = fitProcessor(findings.placement, *findings.work, measurement, device)) {
            (device == Device::Cpu ? findings.machine.cpu : findings.machine.cuda) = fit->processor;
            findings.fits.emplace_back(device, *fit);
        }
    }
    findings.measurement = measurement;
    findings.measuredBy = "the run in " + path.string();
    return {};
}

Result<> save(const PlaceFindings& findings, const PlaceArguments& place, Console& console) {
    const Subject& subject = *findings.subject;
    const auto write = [&](const PinList& pins, const std::filesystem::path& path) {
        return savePins(pins, place.format, *subject.model, subject.scopes, path)
            .map([&](const std::vector<std::string>& notices) { console.warn(notices); });
    };
    if (!place.savedPlacement.empty())
        HS_TRY(write(pinsOf(*subject.model, findings.placement), place.savedPlacement));
    if (!place.savedPins.empty())
        HS_TRY(write(findings.pins, place.savedPins));
    return place.savedDevices.empty() ? Result<>() : saveMachine(findings.machine, place.savedDevices);
}

} // namespace

Result<> runPlace(const Arguments& arguments, Console& console) {
    const PlaceArguments& place = arguments.place;
    PlaceFindings findings;
    HS_ASSIGN(PlanOptions options, load(findings, arguments, console));
    const Model& model = *findings.subject->model;
    for (const auto& output : {place.savedPlacement, place.savedPins, place.savedLog, place.savedDevices})
        HS_TRY(checkOutput(model, arguments, output));
    HS_ASSIGN(findings.work, countWork(model, findings.ranges, arguments.random.dims));
    HS_ASSIGN(findings.machine, place.devices.empty() ? Machine() : loadMachine(place.devices));
    HS_TRY(predict(findings, options));
    if (!place.measured.empty())
        HS_TRY(importMeasurement(findings, place.measured));
    if (place.policy) {
        // The user's own pins come first, so they win.
        std::ranges::move(suggestPins(model, findings.placement, *findings.work, findings.machine, *place.policy),
                          std::back_inserter(options.pins.rules));
        HS_TRY(predict(findings, options));
    }
    if (place.measures)
        HS_TRY(measure(findings, arguments, console));

    console.warn(placementWarnings(model, findings.placement));
    HS_TRY(save(findings, place, console));
    console.setLimitMet(!place.requiresCuda ||
                        std::ranges::none_of(findings.placement.sites, [](Site site) { return missesCuda(site); }));
    return report(findings, console);
}

} // namespace halfscope::cli
