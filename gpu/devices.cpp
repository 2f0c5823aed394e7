#include "gpu/devices.h"

#include "core/base/text.h"
#include "gpu/fused_op_checker.h"
#include "gpu/runtime_search.h"
#include "gpu/self_check.h"

#include <algorithm>

namespace halfscope {
namespace {

const char* titleOf(EngineKind kind) {
    return kind == EngineKind::Cuda ? "CUDA" : "WebGPU";
}

} // namespace

Result<Runtime> Devices::runtimeAt(const std::filesystem::path& library) {
    HS_ASSIGN(const std::filesystem::path located, Runtime::locate(library));
    if (!m_runtimes.contains(located)) {
        HS_ASSIGN(Runtime runtime, Runtime::open(library));
        m_runtimes.emplace(located, std::move(runtime));
    }
    return m_runtimes.at(located);
}

Result<Engine> Devices::openCpu() {
    HS_ASSIGN(const Runtime runtime, runtimeAt(namedRuntime(m_settings.library)));
    return Engine{.runtime = runtime, .threads = m_settings.threads, .reason = "as asked"};
}

Result<Engine> Devices::openCudaProvider() {
    HS_ASSIGN(const std::vector<RuntimeCandidate> candidates, findRuntimes(m_settings.library));
    const auto chosen = std::ranges::find_if(candidates, &RuntimeCandidate::hasCuda);
    if (chosen == candidates.end())
        return fail("no ONNX Runtime with CUDA was found; activate a Python environment that has onnxruntime-gpu, or "
                    "name one with --runtime");
    preloadNvidiaPackages(chosen->library);
    HS_ASSIGN(const Runtime runtime, runtimeAt(chosen->library));
    Engine engine{.runtime = runtime,
                  .kind = EngineKind::Cuda,
                  .index = m_settings.device == EngineKind::Cuda ? m_settings.index : 0,
                  .threads = m_settings.threads,
                  .reason = "with the runtime from " + chosen->origin};
    HS_TRY(within(
        formatted(
            "the CUDA provider of {} does not load, often for lack of the CUDA or cuDNN version that it was built for",
            chosen->library.string()),
        Session::tryProvider(engine)));
    return engine;
}

Result<Engine> Devices::openCuda() {
    if (!CudaModule::isInstalled()) {
        HS_ASSIGN(Engine engine, openCudaProvider());
        HS_TRY(checkCopies(engine));
        engine.reason += "; each tensor is copied to the CPU to be measured";
        return engine;
    }
    HS_ASSIGN(const CudaModule module, CudaModule::load());
    if (m_settings.device == EngineKind::Cuda && m_settings.index >= std::ssize(module.devices()))
        return fail("there is no cuda:{}; the last device is cuda:{}", m_settings.index, module.devices().size() - 1);
    HS_ASSIGN(Engine engine, openCudaProvider());
    engine.module = module;
    engine.reason = formatted("{}, {}", module.devices()[engine.index].name.data(), engine.reason);
    HS_TRY(module.checkItself(engine.index));
    return engine;
}

const Result<WebGpuPlugin>& Devices::webGpuPlugin() {
    if (!m_plugin)
        m_plugin = runtimeAt(namedRuntime(m_settings.library)).and_then(WebGpuPlugin::load);
    return *m_plugin;
}

Result<Engine> Devices::openWebGpu() {
    HS_ASSIGN(Engine engine, openCpu());
    HS_ASSIGN(engine.plugin, Result<WebGpuPlugin>(webGpuPlugin()));
    const std::vector<Adapter>& adapters = engine.plugin->adapters();
    engine.kind = EngineKind::WebGpu;
    engine.index = m_settings.device == EngineKind::WebGpu ? m_settings.index : 0;
    if (engine.index >= std::ssize(adapters))
        return fail("there is no webgpu:{}; the last adapter is webgpu:{}", engine.index, adapters.size() - 1);
    engine.reason = adapters[engine.index].name;
    engine.checker = std::make_shared<FusedOpChecker>();
    HS_TRY(checkAdapter(engine));
    return engine;
}

const Result<Engine>& Devices::open(EngineKind kind) {
    if (!m_engines.contains(kind)) {
        if (kind == EngineKind::Cpu)
            m_engines.emplace(kind, openCpu());
        else
            m_engines.emplace(kind, kind == EngineKind::Cuda ? openCuda() : openWebGpu());
    }
    return m_engines.at(kind);
}

Result<Engine> Devices::offer(EngineKind kind, const Demand& demand) {
    if (kind == EngineKind::WebGpu) {
        HS_ASSIGN(const WebGpuPlugin plugin, Result<WebGpuPlugin>(webGpuPlugin()));
        const Adapter& adapter = plugin.adapters().front();
        if (adapter.isSoftware())
            return fail("{} is a software adapter, which is slower than the CPU itself", adapter.name);
        if (adapter.memoryBytes > 0 && adapter.memoryBytes < demand.weightBytes)
            return fail("{} has {}, and the weights take {}", adapter.name, formatBytes(adapter.memoryBytes),
                        formatBytes(demand.weightBytes));
    }
    return open(kind);
}

Result<> Devices::run(const Demand& demand, const Work& work) {
    if (m_settings.device) {
        const Result<Engine>& engine = open(*m_settings.device);
        if (!engine && m_settings.device != EngineKind::Cpu)
            return fail("cannot run on {}: {}. 'halfscope-cli doctor' says more; --device cpu needs no GPU",
                        titleOf(*m_settings.device), engine.error().message);
        return engine.and_then(work);
    }

    std::vector<std::string> reasons;
    for (const EngineKind kind : {EngineKind::Cuda, EngineKind::WebGpu}) {
        if (kind == EngineKind::WebGpu && !demand.acceptsWebGpu)
            continue;
        Result<Engine> engine = offer(kind, demand);
        if (!engine) {
            reasons.push_back(formatted("{}: {}", titleOf(kind), engine.error().message));
            continue;
        }
        engine->isAutomatic = true;
        if (!reasons.empty())
            engine->reason += ". " + join(reasons, ". ");
        Result<> done = work(*engine);
        if (done || !givesWay(*engine, done.error()))
            return done;
        reasons.push_back(formatted("{} was tried: {}", titleOf(kind), done.error().message));
    }
    HS_ASSIGN(Engine engine, Result<Engine>(open(EngineKind::Cpu)));
    engine.isAutomatic = true;
    engine.reason = join(reasons, ". ");
    return work(engine);
}

bool givesWay(const Engine& engine, const Error& failure) {
    if (!engine.isAutomatic || failure.isCancellation())
        return false;
    return engine.kind == EngineKind::WebGpu || (engine.kind == EngineKind::Cuda && isOutOfMemory(failure));
}

} // namespace halfscope
