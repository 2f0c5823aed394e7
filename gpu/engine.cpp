#include "gpu/engine.h"

#include "gpu/platform.h"

#include <algorithm>
#include <cstdlib>

namespace halfscope {

namespace {

namespace fs = std::filesystem;

fs::path fromEnvironment(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

std::vector<fs::path> entriesOf(const fs::path& folder) {
    std::error_code ignored;
    std::vector<fs::path> entries(fs::directory_iterator(folder, ignored), {});
    std::ranges::sort(entries);
    return entries;
}

Result<RuntimeCandidate> candidateAt(std::string origin, const fs::path& path) {
    HS_ASSIGN(const fs::path library, Runtime::locate(path));
    std::error_code ignored;
    return RuntimeCandidate{
        std::move(origin), library,
        fs::exists(library.parent_path() / Library::fileName("onnxruntime_providers_cuda"), ignored)};
}

/// pip puts NVIDIA's libraries where only Python's own loading finds them.
void preloadNvidiaPackages(const fs::path& runtime) {
    std::vector<fs::path> waiting;
    for (const fs::path& package : entriesOf(runtime.parent_path().parent_path().parent_path() / "nvidia"))
        for (const char* subfolder : {"lib", "bin"})
            std::ranges::copy_if(entriesOf(package / subfolder), std::back_inserter(waiting), [](const fs::path& file) {
                return std::ranges::any_of(
                    std::array{"cudart", "cublas", "cudnn", "cufft", "curand", "nvrtc", "nvJitLink"},
                    [&](const char* name) { return file.filename().string().find(name) != std::string::npos; });
            });
    // They need each other, in an order that is found by trying.
    while (std::erase_if(waiting, [](const fs::path& file) {
               return Library::open(file, Library::Scope::SharedWithLater).has_value();
           }) > 0) {
    }
}

Result<Engine> openCpu(const RuntimeSettings& settings, std::string reason) {
    HS_ASSIGN(const Runtime runtime,
              Runtime::open(settings.library.empty() ? fromEnvironment("HALFSCOPE_RUNTIME") : settings.library));
    return Engine{.runtime = runtime, .threads = settings.threads, .reason = std::move(reason)};
}

Result<Engine> openCuda(const RuntimeSettings& settings) {
    HS_ASSIGN(const CudaModule module, CudaModule::load());
    if (settings.cudaIndex >= std::ssize(module.devices()))
        return fail("there is no cuda:{}; the last device is cuda:{}", settings.cudaIndex, module.devices().size() - 1);
    HS_ASSIGN(Engine engine, openCudaProvider(settings));
    engine.module = module;
    engine.reason = formatted("{}, {}", module.devices()[settings.cudaIndex].name.data(), engine.reason);
    return engine;
}

} // namespace

Result<> Engine::addProvider(OrtSessionOptions* options) const {
    if (!cudaIndex)
        return {};
    const OrtApi& api = runtime.api();
    HS_ASSIGN(const auto cuda,
              runtime.make<OrtCUDAProviderOptionsV2>(api.ReleaseCUDAProviderOptions, api.CreateCUDAProviderOptions));
    const std::string index = std::to_string(*cudaIndex);
    // TF32 would round float32 to ten bits. The other two save memory and time on a model that runs a few times.
    const std::array keys{"device_id", "use_tf32", "cudnn_conv_algo_search", "arena_extend_strategy"};
    const std::array values{index.c_str(), "0", "HEURISTIC", "kSameAsRequested"};
    HS_TRY(runtime.check(api.UpdateCUDAProviderOptions(cuda.get(), keys.data(), values.data(), keys.size())));
    return runtime.check(api.SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda.get()));
}

Result<std::vector<RuntimeCandidate>> findRuntimes(const RuntimeSettings& settings) {
    const auto only = [](RuntimeCandidate candidate) { return std::vector{std::move(candidate)}; };
    if (!settings.library.empty())
        return candidateAt("--runtime", settings.library).map(only);
    if (const fs::path named = fromEnvironment("HALFSCOPE_RUNTIME"); !named.empty())
        return candidateAt("HALFSCOPE_RUNTIME", named).map(only);

    std::vector<RuntimeCandidate> found;
    const auto look = [&](const char* origin, const fs::path& folder) {
        std::error_code ignored;
        const auto candidate = candidateAt(origin, folder);
        if (candidate && fs::is_directory(folder, ignored) &&
            std::ranges::count(found, candidate->library, &RuntimeCandidate::library) == 0)
            found.push_back(*candidate);
    };
    for (const fs::path& prefix : {fromEnvironment("VIRTUAL_ENV"), fromEnvironment("CONDA_PREFIX")}) {
        if (prefix.empty())
            continue;
        look("the active Python environment", prefix / "Lib/site-packages");
        for (const fs::path& entry : entriesOf(prefix / "lib"))
            if (entry.filename().string().starts_with("python"))
                look("the active Python environment", entry / "site-packages");
        look("the active conda environment", prefix);
    }
    look("Halfscope's own folder", programFolder() / "cuda-runtime");
    return found;
}

Result<Engine> openCudaProvider(const RuntimeSettings& settings) {
    HS_ASSIGN(const std::vector<RuntimeCandidate> candidates, findRuntimes(settings));
    const auto chosen = std::ranges::find_if(candidates, &RuntimeCandidate::hasCuda);
    if (chosen == candidates.end())
        return fail("no ONNX Runtime with CUDA was found; activate a Python environment that has onnxruntime-gpu, or "
                    "name one with --runtime");
    preloadNvidiaPackages(chosen->library);
    HS_ASSIGN(const Runtime runtime, Runtime::open(chosen->library));
    Engine engine{runtime, settings.threads, settings.cudaIndex, {}, "with the runtime from " + chosen->origin};
    HS_ASSIGN(const auto options,
              runtime.make<OrtSessionOptions>(runtime.api().ReleaseSessionOptions, runtime.api().CreateSessionOptions));
    HS_TRY(within(
        formatted(
            "the CUDA provider of {} does not load, often for lack of the CUDA or cuDNN version that it was built for",
            chosen->library.string()),
        engine.addProvider(options.get())));
    return engine;
}

Result<Engine> chooseEngine(const RuntimeSettings& settings) {
    using enum RuntimeSettings::Device;
    if (settings.device == Cpu)
        return openCpu(settings, "as asked");
    Result<Engine> engine = openCuda(settings);
    if (!engine && settings.device == Auto)
        return openCpu(settings, engine.error().message);
    if (!engine)
        return fail("cannot run on CUDA: {}. 'halfscope-cli doctor' says more; --device cpu needs no GPU",
                    engine.error().message);
    HS_TRY(engine->module->checkItself(settings.cudaIndex));
    return engine;
}

} // namespace halfscope
