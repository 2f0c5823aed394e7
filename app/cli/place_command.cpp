#include "app/cli/command.h"
#include "app/cli/place_report.h"
#include "app/cli/plan_flags.h"
#include "app/cli/run_flags.h"
#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/interchange/placement_file.h"
#include "core/interchange/runtime_log.h"
#include "core/placement/reasons.h"
#include "gpu/job/trials.h"
#include "gpu/placement_log.h"

namespace halfscope::cli {
namespace {

Result<> importMeasurement(PlaceFindings& findings, const std::filesystem::path& path) {
    const Placement& placement = *findings.placed.placement;
    HS_ASSIGN(const Measurement measurement, loadMeasurement(findings.placed.model(), *placement.gpu, path));
    for (const Device device : {Device::Cpu, Device::Gpu}) {
        if (const std::optional<Fit> fit = fitProcessor(placement, *findings.work, measurement, device)) {
            (device == Device::Cpu ? findings.machine.cpu : findings.machine.gpu) = fit->processor;
            findings.fits.emplace_back(device, *fit);
        }
    }
    findings.measurement = measurement;
    findings.measuredBy = "the run in " + path.string();
    return {};
}

class PlaceCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        m_plan.addModel(flags);
        flags.addSwitch("--as-is", m_isAsItIs, "Place the model as it is, whatever the project or the flags convert");
        flags.addSwitch("--require-cuda,--require-gpu", m_requiresGpu,
                        "Exit with 3 if more than shape work runs on the CPU");
        flags.addFile("--save-placement", m_savedPlacement, "Write a pin for every node, to edit and load again");
        flags.addFile("--save-pins", m_savedPins, "Write only the pins that were given or suggested");
        flags.addChoice<PlacementFormat>("--format",
                                         {{"halfscope", PlacementFormat::Own},
                                          {"onnx-mlir", PlacementFormat::Mlir},
                                          {"onnx-mlir-old", PlacementFormat::OldMlir}},
                                         storeIn(m_format), "The format of those two");

        flags.startGroup("Estimate");
        flags.addChoice<Policy>(
            "--policy",
            {{"legal", Policy::Legal}, {"faster", Policy::Faster}, {"faster-with-copies", Policy::FasterWithCopies}},
            storeIn(m_policy), "Which nodes go to the GPU; the others are pinned to the CPU");
        addDims(flags, m_dims, "The size of a dimension of the inputs");
        flags.addFile("--devices", m_devices, "The rates of the CPU, the GPU and their link");
        flags.addFile("--save-devices", m_savedDevices, "Write those rates, fitted to measured times if there are any");

        flags.startGroup("Measurement");
        const Flag measure = flags.addSwitch("--measure", m_measures, "Also ask the real runtime");
        addOptimization(flags, m_optimization).needs(measure);
        flags.addFile("--save-log", m_savedLog, "Write what it logged").needs(measure);
        flags.addFile("--measured", m_measured, "A verbose log or profiling JSON from elsewhere").excludes(measure);
        addRuntimeFlags(flags, m_runtime);
        m_plan.addAll(flags);
    }

    [[nodiscard]] Result<> checkUsage() const override { return m_plan.checkUsage(); }

    Result<> run(Console& console) override {
        const bool isPlanned = m_plan.asksForConversion() && !m_isAsItIs;
        HS_ASSIGN(ConversionPtr conversion,
                  m_plan.load(isPlanned ? PlanFlags::Weights::Scan : PlanFlags::Weights::Leave, console));
        HS_TRY(checkOutputs(*conversion));
        PlaceFindings findings{.placed = placedOf(*conversion, isPlanned)};
        Placed& placed = findings.placed;
        HS_ASSIGN(findings.work, countWork(placed.model(), *placed.ranges, m_dims));
        HS_ASSIGN(findings.machine, m_devices.empty() ? Machine() : loadMachine(m_devices));
        if (!m_measured.empty())
            HS_TRY(importMeasurement(findings, m_measured));
        if (m_policy != Policy::Legal) {
            Project pinned = conversion->project;
            pinned.options.pins =
                withSuggestedPins(pinned.options.pins, placed, *findings.work, findings.machine, m_policy);
            HS_ASSIGN(conversion, convert(conversion->input(), pinned, conversion.get(), console.job()));
            placed = placedOf(*conversion, isPlanned);
        }
        if (m_measures)
            HS_TRY(measure(findings, console));

        console.warn(placementWarnings(placed.model(), *placed.placement));
        HS_TRY(save(findings, conversion->project.options.pins, console));
        console.setLimitMet(!m_requiresGpu || std::ranges::none_of(placed.placement->sites, missesGpu));
        return report(findings, console);
    }

private:
    [[nodiscard]] Result<> checkOutputs(const Conversion& conversion) const {
        const Model& model = *conversion.source->model;
        for (const auto& output : {m_savedPlacement, m_savedPins})
            HS_TRY(m_plan.checkOutput(conversion, output, PlanFlags::Replaces::Pins));
        for (const auto& output : {m_savedLog, m_savedDevices})
            HS_TRY(m_plan.checkOutput(conversion, output));
        for (const auto& output : {m_savedPlacement, m_savedPins, m_savedLog})
            HS_TRY(checkOutput(model, {m_measured, m_devices}, output));
        return checkOutput(model, {m_measured}, m_savedDevices);
    }

    [[nodiscard]] Result<Engine> openProviderOf(const Target& gpu) const {
        const EngineKind kind = gpu.key == keyOf(EngineKind::WebGpu) ? EngineKind::WebGpu : EngineKind::Cuda;
        if (m_runtime.device == EngineKind::WebGpu && kind != EngineKind::WebGpu)
            return fail("the placement is predicted for {}; give --target webgpu to measure it on WebGPU", gpu.title);
        Devices devices(m_runtime);
        return kind == EngineKind::Cuda ? devices.openCudaProvider() : devices.open(kind);
    }

    /// A plan or pins reach the runtime only through an export.
    Result<> measure(PlaceFindings& findings, Console& console) const {
        const Placed& placed = findings.placed;
        const Target& gpu = *placed.placement->gpu;
        console.blameCrashesOnRuntime();
        HS_ASSIGN(const Engine engine, within("cannot measure", openProviderOf(gpu)));
        HS_ASSIGN(const ScratchPtr folder, ScratchFolder::create());
        ModelPtr model = placed.plan->subject->model;
        if (const PlanOptions& options = placed.plan->options; placed.isPlanned || !options.pins.rules.empty()) {
            const PlanOptions onlyPins{
                .format = Format::Fp32, .target = options.target, .release = options.release, .pins = options.pins};
            HS_ASSIGN(const PlanPtr plan,
                      placed.isPlanned ? placed.plan : replan(*placed.plan, *placed.ranges, onlyPins));
            HS_ASSIGN(model, exportForTrial(plan, *placed.ranges, *folder, console.job()));
        }
        HS_ASSIGN(const std::string log, logPlacement(*model, engine, m_optimization, console.job()));
        if (!m_savedLog.empty())
            HS_TRY(writeWholeFile(m_savedLog, log));
        HS_ASSIGN(findings.measurement,
                  within("the runtime's log is of no use", parseMeasurement(placed.model(), gpu, log)));
        findings.measuredBy = formatted("ONNX Runtime {} with graph optimization {}", engine.runtime.version(),
                                        m_optimization == ORT_DISABLE_ALL ? "off" : "on");
        return {};
    }

    Result<> save(const PlaceFindings& findings, const PinList& pins, Console& console) const {
        const Subject& subject = *findings.placed.plan->subject;
        const auto write = [&](const PinList& list, const std::filesystem::path& path) {
            return savePins(list, m_format, *subject.model, subject.scopes, path)
                .map([&](const std::vector<std::string>& notices) { console.warn(notices); });
        };
        if (!m_savedPlacement.empty())
            HS_TRY(write(pinsOf(*subject.model, *findings.placed.placement), m_savedPlacement));
        if (!m_savedPins.empty())
            HS_TRY(write(pins, m_savedPins));
        return m_savedDevices.empty() ? Result<>() : saveMachine(findings.machine, m_savedDevices);
    }

    PlanFlags m_plan;
    RuntimeSettings m_runtime;
    bool m_isAsItIs = false;
    bool m_requiresGpu = false;
    bool m_measures = false;
    Policy m_policy = Policy::Legal;
    PlacementFormat m_format = PlacementFormat::Own;
    GraphOptimizationLevel m_optimization = ORT_DISABLE_ALL;
    DimSizes m_dims;
    std::filesystem::path m_savedPlacement;
    std::filesystem::path m_savedPins;
    std::filesystem::path m_savedLog;
    std::filesystem::path m_measured;
    std::filesystem::path m_devices;
    std::filesystem::path m_savedDevices;
};

} // namespace

CommandPtr makePlaceCommand() {
    return std::make_unique<PlaceCommand>();
}

} // namespace halfscope::cli
