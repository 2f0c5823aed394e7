#include "app/cli/command.h"
#include "app/cli/run_flags.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "gpu/runtime_search.h"

namespace halfscope::cli {
namespace {

struct Findings {
    Json json{{"version", HALFSCOPE_VERSION},
              {"runtimes", Json::array()},
              {"devices", Json::array()},
              {"adapters", Json::array()}};
    std::vector<std::vector<std::string>> rows{{"Halfscope", HALFSCOPE_VERSION}};
};

void addRuntimes(const std::vector<RuntimeCandidate>& candidates, Findings& findings) {
    for (const RuntimeCandidate& candidate : candidates) {
        findings.json["runtimes"].push_back(
            {{"origin", candidate.origin}, {"library", candidate.library.string()}, {"has_cuda", candidate.hasCuda}});
        findings.rows.push_back({"Runtime", formatted("{}, from {}, {} CUDA", candidate.library.string(),
                                                      candidate.origin, candidate.hasCuda ? "with" : "without")});
    }
    if (std::ranges::none_of(candidates, &RuntimeCandidate::hasCuda))
        findings.rows.push_back(
            {"Runtime",
             "none with CUDA; activate a Python environment that has onnxruntime-gpu, or name one with --runtime"});
}

void addCudaDevices(const CudaModule& module, Findings& findings) {
    for (const cuda::DeviceInfo& device : module.devices()) {
        const std::string capability = formatted("{}.{}", device.major, device.minor);
        findings.rows.push_back({formatted("cuda:{}", findings.json["devices"].size()),
                                 formatted("{}, compute capability {}, {}, driver for CUDA {}.{}", device.name.data(),
                                           capability, formatBytes(device.memoryBytes), device.driverVersion / 1000,
                                           device.driverVersion % 1000 / 10)});
        findings.json["devices"].push_back(
            {{"name", device.name.data()}, {"capability", capability}, {"memory_bytes", device.memoryBytes}});
    }
}

void addAdapters(const WebGpuPlugin& plugin, Findings& findings) {
    for (const Adapter& adapter : plugin.adapters()) {
        std::string text = adapter.name;
        if (adapter.isSoftware())
            text += ", a software adapter, used only with --device webgpu";
        else if (adapter.memoryBytes > 0)
            text += ", " + formatBytes(adapter.memoryBytes);
        findings.rows.push_back({formatted("webgpu:{}", findings.json["adapters"].size()), text});
        findings.json["adapters"].push_back(
            {{"name", adapter.name}, {"software", adapter.isSoftware()}, {"memory_bytes", adapter.memoryBytes}});
    }
}

void addUsability(Devices& devices, EngineKind kind, const char* title, Findings& findings) {
    const Result<Engine>& engine = devices.open(kind);
    findings.json[formatted("{}_usable", keyOf(kind))] = engine.has_value();
    findings.json[formatted("{}_reason", keyOf(kind))] = engine ? engine->reason : engine.error().message;
    findings.rows.push_back({title, engine ? "usable: its self-check agrees with the CPU" : engine.error().message});
}

void addChoice(Devices& devices, Findings& findings) {
    const Result<> chosen = devices.run({}, [&](const Engine& engine) {
        findings.json["device"] = engine.deviceName();
        findings.json["runtime_version"] = engine.runtime.version();
        findings.json["reason"] = engine.reason;
        findings.rows.push_back(
            {"Runs use", formatted("{} and ONNX Runtime {}", engine.deviceName(), engine.runtime.version())});
        return Result<>();
    });
    if (chosen)
        return;
    findings.json["device"] = findings.json["runtime_version"] = nullptr;
    findings.json["reason"] = chosen.error().message;
    findings.rows.push_back({"Runs use", "nothing: " + chosen.error().message});
}

class DoctorCommand final : public Command {
public:
    void addFlags(Flags& flags) override { addRuntimeFlags(flags, m_runtime); }

    Result<> run(Console& console) override {
        Findings findings;
        HS_ASSIGN(const std::vector<RuntimeCandidate> candidates, findRuntimes(m_runtime.library));
        addRuntimes(candidates, findings);

        Devices devices(m_runtime);
        if (const Result<CudaModule> module = CudaModule::load())
            addCudaDevices(*module, findings);
        addUsability(devices, EngineKind::Cuda, "CUDA", findings);
        if (const Result<WebGpuPlugin>& plugin = devices.webGpuPlugin())
            addAdapters(*plugin, findings);
        addUsability(devices, EngineKind::WebGpu, "WebGPU", findings);
        addChoice(devices, findings);
        console.result(std::move(findings.json), formatTable(findings.rows));
        return {};
    }

private:
    RuntimeSettings m_runtime;
};

} // namespace

CommandPtr makeDoctorCommand() {
    return std::make_unique<DoctorCommand>();
}

} // namespace halfscope::cli
