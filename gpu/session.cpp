#include "gpu/session.h"

#include "gpu/tensor_view.h"
#include <algorithm>

namespace halfscope {

namespace {

Result<> configure(const Engine& engine, OrtSessionOptions* options, const RunnableModel& model,
                   const SessionSettings& settings) {
    const Runtime& runtime = engine.runtime;
    const OrtApi& api = runtime.api();
    HS_TRY(runtime.check(api.SetSessionGraphOptimizationLevel(options, settings.optimization)));
    HS_TRY(runtime.check(api.SetIntraOpNumThreads(options, engine.threads)));
    HS_TRY(runtime.check(api.SetSessionLogSeverityLevel(options, settings.logsVerbosely ? ORT_LOGGING_LEVEL_VERBOSE
                                                                                        : ORT_LOGGING_LEVEL_FATAL)));
    // A memory pattern takes a second block for all activations from the second sample on.
    HS_TRY(runtime.check(api.DisableMemPattern(options)));
    auto entries = settings.entries;
    // Prepacking copies each matrix; without it the weights stay mapped from their files.
    entries.emplace_back("session.disable_prepacking", "1");
    entries.emplace_back("session.model_external_initializers_file_folder_path", model.dataFolder.string());
    for (const auto& [key, value] : entries)
        HS_TRY(runtime.check(api.AddSessionConfigEntry(options, key.c_str(), value.c_str())));
    return engine.addProvider(options);
}

template <typename T>
Result<T> withRemedy(const Engine& engine, Result<T> result) {
    const auto says = [&](const char* words) { return result.error().message.find(words) != std::string::npos; };
    if (result || std::ranges::none_of(
                      std::array{"out of memory", "Failed to allocate memory", "ALLOC_FAILED", "bad_alloc"}, says))
        return result;
    return fail("{} ran out of memory. Use smaller inputs, or a batch of one{}. ({})", engine.deviceName(),
                engine.cudaIndex ? "; end other programs on the GPU; choose another with --device cuda:N; or use "
                                   "--device cpu, which reads weights from disk as it goes"
                                 : "",
                result.error().message);
}

Result<> appendTo(Array& array, const Runtime& runtime, const OrtValue* value) {
    const OrtApi& api = runtime.api();
    ONNXType kind = ONNX_TYPE_UNKNOWN;
    int isPresent = 0;
    HS_TRY(runtime.check(api.HasValue(value, &isPresent)));
    if (isPresent != 0)
        HS_TRY(runtime.check(api.GetValueType(value, &kind)));
    if (kind == ONNX_TYPE_TENSOR) {
        HS_ASSIGN(const TensorView tensor, viewTensor(runtime, value));
        array.type = bitsOf(tensor.type) == 0 ? ElementType::Unknown : tensor.type;
        array.shape.insert(array.shape.end(), tensor.shape.begin(), tensor.shape.end());
        array.bytes.insert(array.bytes.end(), tensor.data.begin(), tensor.data.end());
    } else if (kind == ONNX_TYPE_SEQUENCE) {
        std::size_t count = 0;
        OrtAllocator* allocator = nullptr;
        HS_TRY(runtime.check(api.GetValueCount(value, &count)));
        HS_TRY(runtime.check(api.GetAllocatorWithDefaultOptions(&allocator)));
        for (std::size_t index = 0; index < count; ++index) {
            HS_ASSIGN(const auto item, runtime.make<OrtValue>(api.ReleaseValue, [&](auto** out) {
                return api.GetValue(value, static_cast<int>(index), allocator, out);
            }));
            HS_TRY(appendTo(array, runtime, item.get()));
        }
    }
    return {};
}

} // namespace

Session::Session(Engine engine, Owned<OrtCustomOpDomain> domain, Owned<OrtSession> session,
                 std::vector<std::string> outputs)
    : m_engine(std::move(engine)), m_domain(std::move(domain)), m_session(std::move(session)),
      m_outputs(std::move(outputs)) {}

Result<Session> Session::create(const Engine& engine, const RunnableModel& model, const SessionSettings& settings) {
    const Runtime& runtime = engine.runtime;
    const OrtApi& api = runtime.api();
    HS_ASSIGN(auto domain, runtime.make<OrtCustomOpDomain>(api.ReleaseCustomOpDomain, [&](auto** out) {
        return api.CreateCustomOpDomain(RunnableModel::domain, out);
    }));
    for (const OrtCustomOp* op : settings.customOps)
        HS_TRY(runtime.check(api.CustomOpDomain_Add(domain.get(), op)));
    HS_ASSIGN(const auto options, runtime.make<OrtSessionOptions>(api.ReleaseSessionOptions, api.CreateSessionOptions));
    HS_TRY(configure(engine, options.get(), model, settings));
    HS_TRY(runtime.check(api.AddCustomOpDomain(options.get(), domain.get())));
    auto created = runtime.make<OrtSession>(api.ReleaseSession, [&](auto** out) {
        return api.CreateSessionFromArray(runtime.environment(), model.bytes.data(), model.bytes.size(), options.get(),
                                          out);
    });
    HS_ASSIGN(auto session, within(formatted("ONNX Runtime {} cannot load the model", runtime.version()),
                                   withRemedy(engine, std::move(created))));
    return Session(engine, std::move(domain), std::move(session), model.outputs);
}

Result<std::vector<Array>> Session::run(Sample& sample, Outputs wanted, const JobContext& job) const {
    const Runtime& runtime = m_engine.runtime;
    const OrtApi& api = runtime.api();
    HS_ASSIGN(const auto memory, runtime.make<OrtMemoryInfo>(api.ReleaseMemoryInfo, [&](auto** out) {
        return api.CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, out);
    }));
    std::vector<Owned<OrtValue>> owned;
    std::vector<const char*> inputNames;
    std::vector<const OrtValue*> inputs;
    for (auto& [name, array] : sample) {
        HS_ASSIGN(auto value, runtime.make<OrtValue>(api.ReleaseValue, [&](auto** out) {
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

    HS_ASSIGN(const auto options, runtime.make<OrtRunOptions>(api.ReleaseRunOptions, api.CreateRunOptions));
    const std::stop_callback onStop(job.stop, [&] { api.ReleaseStatus(api.RunOptionsSetTerminate(options.get())); });
    const Result<> ran = runtime.check(api.Run(m_session.get(), options.get(), inputNames.data(), inputs.data(),
                                               inputs.size(), outputNames.data(), outputNames.size(), outputs.data()));
    for (OrtValue* output : outputs)
        owned.emplace_back(output, api.ReleaseValue);
    HS_TRY(!ran && job.stop.stop_requested() ? cancelled() : withRemedy(m_engine, ran));

    std::vector<Array> arrays(wanted == Outputs::Keep ? outputs.size() : 0);
    for (std::size_t slot = 0; slot < arrays.size(); ++slot)
        HS_TRY(appendTo(arrays[slot], runtime, outputs[slot]));
    return arrays;
}

} // namespace halfscope
