#include "gpu/session.h"

#include <algorithm>

namespace halfscope {
namespace {

Result<> configure(const Runtime& runtime, OrtSessionOptions* options, const SessionSettings& settings) {
    const OrtApi& api = runtime.api();
    // Optimizers would fold probes of constants away, and rename or merge the tensors that we report on.
    HS_TRY(runtime.check(api.SetSessionGraphOptimizationLevel(options, ORT_DISABLE_ALL)));
    HS_TRY(runtime.check(api.SetIntraOpNumThreads(options, settings.threads)));
    // A memory pattern takes a second block for all activations from the second sample on.
    HS_TRY(runtime.check(api.DisableMemPattern(options)));
    // Prepacking copies each matrix; without it the weights stay mapped from their files.
    HS_TRY(runtime.check(api.AddSessionConfigEntry(options, "session.disable_prepacking", "1")));
    return runtime.check(api.AddSessionConfigEntry(options, "session.model_external_initializers_file_folder_path",
                                                   settings.dataFolder.string().c_str()));
}

} // namespace

Session::Session(Runtime runtime, Owned<OrtEnv> environment, Owned<OrtCustomOpDomain> domain, Owned<OrtSession> session,
                 std::vector<std::string> outputs)
    : m_runtime(std::move(runtime)), m_environment(std::move(environment)), m_domain(std::move(domain)),
      m_session(std::move(session)), m_outputs(std::move(outputs)) {}

Result<Session> Session::create(const Runtime& runtime, const SessionSettings& settings) {
    const OrtApi& api = runtime.api();
    // Failures come back as statuses; logging them too would show each twice.
    HS_ASSIGN(auto environment, runtime.make<OrtEnv>(api.ReleaseEnv, [&](auto** out) {
        return api.CreateEnv(ORT_LOGGING_LEVEL_FATAL, "halfscope", out);
    }));
    HS_TRY(runtime.check(api.DisableTelemetryEvents(environment.get())));
    HS_ASSIGN(auto domain, runtime.make<OrtCustomOpDomain>(api.ReleaseCustomOpDomain, [&](auto** out) {
        return api.CreateCustomOpDomain(settings.customDomain, out);
    }));
    for (const OrtCustomOp* op : settings.customOps)
        HS_TRY(runtime.check(api.CustomOpDomain_Add(domain.get(), op)));

    HS_ASSIGN(const auto options, runtime.make<OrtSessionOptions>(api.ReleaseSessionOptions, api.CreateSessionOptions));
    HS_TRY(configure(runtime, options.get(), settings));
    HS_TRY(runtime.check(api.AddCustomOpDomain(options.get(), domain.get())));
    HS_ASSIGN(auto session, runtime.make<OrtSession>(api.ReleaseSession, [&](auto** out) {
        return api.CreateSessionFromArray(environment.get(), settings.modelBytes.data(), settings.modelBytes.size(),
                                          options.get(), out);
    }));
    return Session(runtime, std::move(environment), std::move(domain), std::move(session), settings.outputs);
}

Result<> Session::run(Sample& sample, const JobContext& job) const {
    const OrtApi& api = m_runtime.api();
    HS_ASSIGN(const auto memory, m_runtime.make<OrtMemoryInfo>(api.ReleaseMemoryInfo, [&](auto** out) {
        return api.CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, out);
    }));
    std::vector<Owned<OrtValue>> owned;
    std::vector<const char*> inputNames;
    std::vector<const OrtValue*> inputs;
    for (auto& [name, array] : sample) {
        HS_ASSIGN(auto value, m_runtime.make<OrtValue>(api.ReleaseValue, [&](auto** out) {
            return api.CreateTensorWithDataAsOrtValue(memory.get(), array.bytes.data(), array.bytes.size(),
                                                      array.shape.data(), array.shape.size(),
                                                      static_cast<ONNXTensorElementDataType>(array.type), out);
        }));
        inputNames.push_back(name.c_str());
        inputs.push_back(owned.emplace_back(std::move(value)).get());
    }
    std::vector<const char*> outputNames;
    std::ranges::transform(m_outputs, std::back_inserter(outputNames), &std::string::c_str);
    std::vector<OrtValue*> outputs(outputNames.size());

    HS_ASSIGN(const auto options, m_runtime.make<OrtRunOptions>(api.ReleaseRunOptions, api.CreateRunOptions));
    const std::stop_callback onStop(job.stop, [&] { api.ReleaseStatus(api.RunOptionsSetTerminate(options.get())); });
    const Result<> ran =
        m_runtime.check(api.Run(m_session.get(), options.get(), inputNames.data(), inputs.data(), inputs.size(),
                                outputNames.data(), outputNames.size(), outputs.data()));
    std::ranges::for_each(outputs, api.ReleaseValue);
    return !ran && job.stop.stop_requested() ? cancelled() : ran;
}

} // namespace halfscope
