#include "gpu/session.h"

#include "gpu/fused_op_checker.h"
#include "gpu/tensor_view.h"
#include <algorithm>
#include <mutex>

namespace halfscope {

namespace {

bool mentions(const Error& failure, std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(
        phrases, [&](std::string_view words) { return failure.message.find(words) != std::string::npos; });
}

Result<> addCudaProvider(const Engine& engine, OrtSessionOptions* options, bool isForSpeed) {
    const Runtime& runtime = engine.runtime;
    const OrtApi& api = runtime.api();
    HS_ASSIGN(const auto cuda,
              runtime.make<OrtCUDAProviderOptionsV2>(api.ReleaseCUDAProviderOptions, api.CreateCUDAProviderOptions));
    const std::string index = std::to_string(engine.index);
    // TF32 would round float32 to ten bits. The other two save memory and time on a model that runs a few times.
    const std::array keys{"device_id", "use_tf32", "cudnn_conv_algo_search", "arena_extend_strategy"};
    const std::array values{index.c_str(), "0", "HEURISTIC", "kSameAsRequested"};
    const std::size_t count = isForSpeed ? 1 : keys.size();
    HS_TRY(runtime.check(api.UpdateCUDAProviderOptions(cuda.get(), keys.data(), values.data(), count)));
    return runtime.check(api.SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda.get()));
}

Result<> addProvider(const Engine& engine, OrtSessionOptions* options, const RunnableModel& model, bool isForSpeed) {
    if (engine.kind == EngineKind::Cuda)
        return addCudaProvider(engine, options, isForSpeed);
    if (engine.kind == EngineKind::WebGpu)
        return engine.plugin->addProvider(options, engine.index, engine.checker->distrustedNodesOf(model));
    return {};
}

Result<> configure(const Engine& engine, OrtSessionOptions* options, const RunnableModel& model,
                   const SessionSettings& settings) {
    const Runtime& runtime = engine.runtime;
    const OrtApi& api = runtime.api();
    HS_TRY(runtime.check(api.SetSessionGraphOptimizationLevel(options, settings.optimization)));
    HS_TRY(runtime.check(api.SetIntraOpNumThreads(options, engine.threads)));
    HS_TRY(runtime.check(api.SetSessionLogSeverityLevel(options, settings.verboseLog ? ORT_LOGGING_LEVEL_VERBOSE
                                                                                     : ORT_LOGGING_LEVEL_FATAL)));
    if (!settings.timesPrefix.empty())
        HS_TRY(runtime.check(api.EnableProfiling(options, settings.timesPrefix.c_str())));
    auto entries = settings.entries;
    if (!settings.isForSpeed) {
        // A memory pattern takes a second block for all activations from the second sample on.
        HS_TRY(runtime.check(api.DisableMemPattern(options)));
        // Prepacking copies each matrix; without it the weights stay mapped from their files.
        // CUDA needs it: only by prepacking does its NhwcConv learn that the weights have their channels last.
        if (engine.kind != EngineKind::Cuda)
            entries.emplace_back("session.disable_prepacking", "1");
    }
    if (!model.dataFolder.empty())
        entries.emplace_back("session.model_external_initializers_file_folder_path", model.dataFolder.string());
    for (const auto& [key, value] : entries)
        HS_TRY(runtime.check(api.AddSessionConfigEntry(options, key.c_str(), value.c_str())));
    return addProvider(engine, options, model, settings.isForSpeed);
}

Failure withRemedy(const Engine& engine, const Error& failure) {
    if (mentions(failure, {"Unsupported model IR version"}))
        return fail("its IR version, the version of ONNX's file format, is too new for this runtime. Name a newer one "
                    "with --runtime. ({})",
                    failure.message);
    if (mentions(failure, {"stamped with official released onnx opset"}))
        return fail("its opset is too new for this runtime. Name a newer one with --runtime. ({})", failure.message);
    if (!isOutOfMemory(failure))
        return Failure(failure);
    if (engine.kind == EngineKind::Cpu || engine.isAutomatic)
        return fail("{} ran out of memory. Use smaller inputs, or a batch of one. ({})", engine.deviceName(),
                    failure.message);
    return fail("{} ran out of memory. Use smaller inputs, or a batch of one; end other programs on the GPU; choose "
                "another with --device {}:N; or use --device cpu, which reads weights from disk as it goes. ({})",
                engine.deviceName(), keyOf(engine.kind), failure.message);
}

/// WebGPU only logs that its device has failed or is full, and may then go on to compute zeros.
Result<> guarded(const Engine& engine, const std::function<Result<>()>& call, std::string* wholeLog = nullptr) {
    std::mutex mutex;
    std::string logged;
    engine.runtime.setLogReader([&](std::string_view line) {
        const std::scoped_lock lock(mutex);
        if (wholeLog)
            wholeLog->append(line).push_back('\n');
        if (logged.empty() && line.starts_with("WebGPU device"))
            logged = line.substr(0, line.find('\n'));
    });
    const Result<> result = call();
    engine.runtime.setLogReader({});
    if (!logged.empty())
        return withRemedy(engine, {logged});
    return result ? result : withRemedy(engine, result.error());
}

Result<Owned<OrtMemoryInfo>> hostMemory(const Runtime& runtime) {
    return runtime.make<OrtMemoryInfo>(runtime.api().ReleaseMemoryInfo, [&](auto** out) {
        return runtime.api().CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, out);
    });
}

Result<OrtAllocator*> hostAllocator(const Runtime& runtime) {
    OrtAllocator* allocator = nullptr;
    HS_TRY(runtime.check(runtime.api().GetAllocatorWithDefaultOptions(&allocator)));
    return allocator;
}

Result<Owned<OrtValue>> copyTexts(const Runtime& runtime, const Array& array) {
    const OrtApi& api = runtime.api();
    HS_ASSIGN(OrtAllocator* const allocator, hostAllocator(runtime));
    HS_ASSIGN(auto value, runtime.make<OrtValue>(api.ReleaseValue, [&](auto** out) {
        return api.CreateTensorAsOrtValue(allocator, array.shape.data(), array.shape.size(),
                                          ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING, out);
    }));
    for (std::size_t index = 0; index < array.texts.size(); ++index) {
        char* buffer = nullptr;
        const std::string& text = array.texts[index];
        HS_TRY(runtime.check(api.GetResizedStringTensorElementBuffer(value.get(), index, text.size(), &buffer)));
        std::ranges::copy(text, buffer);
    }
    return value;
}

/// The value uses the array's bytes in place.
Result<Owned<OrtValue>> wrap(const Runtime& runtime, Array& array) {
    if (array.type == ElementType::String)
        return copyTexts(runtime, array);
    HS_ASSIGN(const auto memory, hostMemory(runtime));
    return runtime.make<OrtValue>(runtime.api().ReleaseValue, [&](auto** out) {
        return runtime.api().CreateTensorWithDataAsOrtValue(memory.get(), array.bytes.data(), array.bytes.size(),
                                                            array.shape.data(), array.shape.size(),
                                                            static_cast<ONNXTensorElementDataType>(array.type), out);
    });
}

Result<Array> readTensor(const Runtime& runtime, const OrtValue* value) {
    const OrtApi& api = runtime.api();
    HS_ASSIGN(const TensorView tensor, viewTensor(runtime, value));
    Array array{tensor.type, tensor.shape, {tensor.data.begin(), tensor.data.end()}};
    if (tensor.type != ElementType::String) {
        // The view leaves out a last byte that is only partly filled.
        if (const std::size_t bits = tensor.count * bitsOf(tensor.type); bits % 8 != 0)
            array.bytes.push_back(tensor.data.data()[bits / 8] & static_cast<std::byte>((1U << (bits % 8)) - 1));
        array.form = bitsOf(tensor.type) == 0 ? Array::Form::Opaque : Array::Form::Tensor;
        return array;
    }
    for (std::size_t index = 0; index < tensor.count; ++index) {
        std::size_t length = 0;
        HS_TRY(runtime.check(api.GetStringTensorElementLength(value, index, &length)));
        std::string& text = array.texts.emplace_back(length, '\0');
        HS_TRY(runtime.check(api.GetStringTensorElement(value, length, index, text.data())));
    }
    return array;
}

Result<Array> readValue(const Runtime& runtime, const OrtValue* value) {
    const OrtApi& api = runtime.api();
    int isPresent = 0;
    if (value)
        HS_TRY(runtime.check(api.HasValue(value, &isPresent)));
    if (isPresent == 0)
        return Array{.form = Array::Form::Absent};
    ONNXType kind = ONNX_TYPE_UNKNOWN;
    HS_TRY(runtime.check(api.GetValueType(value, &kind)));
    if (kind == ONNX_TYPE_TENSOR)
        return readTensor(runtime, value);
    if (kind != ONNX_TYPE_SEQUENCE && kind != ONNX_TYPE_MAP)
        return Array{.form = Array::Form::Opaque};

    Array container{.form = kind == ONNX_TYPE_MAP ? Array::Form::Map : Array::Form::Sequence};
    std::size_t count = 0;
    HS_TRY(runtime.check(api.GetValueCount(value, &count)));
    HS_ASSIGN(OrtAllocator* const allocator, hostAllocator(runtime));
    for (std::size_t index = 0; index < count; ++index) {
        HS_ASSIGN(const auto item, runtime.make<OrtValue>(api.ReleaseValue, [&](auto** out) {
            return api.GetValue(value, static_cast<int>(index), allocator, out);
        }));
        HS_ASSIGN(container.items.emplace_back(), readValue(runtime, item.get()));
    }
    return container;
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
    HS_TRY(runtime.check(api.AddCustomOpDomain(options.get(), domain.get())));
    Owned<OrtSession> session(nullptr, api.ReleaseSession);
    const auto load = [&]() -> Result<> {
        HS_TRY(configure(engine, options.get(), model, settings));
        HS_ASSIGN(session, runtime.make<OrtSession>(api.ReleaseSession, [&](auto** out) {
            return api.CreateSessionFromArray(runtime.environment(), model.bytes.data(), model.bytes.size(),
                                              options.get(), out);
        }));
        return {};
    };
    HS_TRY(within(formatted("ONNX Runtime {} cannot load the model", runtime.version()),
                  guarded(engine, load, settings.verboseLog)));
    return Session(engine, std::move(domain), std::move(session), model.outputs);
}

Result<> Session::tryProvider(const Engine& engine) {
    const OrtApi& api = engine.runtime.api();
    HS_ASSIGN(const auto options,
              engine.runtime.make<OrtSessionOptions>(api.ReleaseSessionOptions, api.CreateSessionOptions));
    return addProvider(engine, options.get(), {}, false);
}

Result<> Session::runWith(const JobContext& job, const std::function<OrtStatus*(const OrtRunOptions*)>& call) const {
    const Runtime& runtime = m_engine.runtime;
    const OrtApi& api = runtime.api();
    HS_ASSIGN(const auto options, runtime.make<OrtRunOptions>(api.ReleaseRunOptions, api.CreateRunOptions));
    const std::stop_callback onStop(job.stop, [&] { api.ReleaseStatus(api.RunOptionsSetTerminate(options.get())); });
    const Result<> ran = guarded(m_engine, [&] { return runtime.check(call(options.get())); });
    return !ran && job.stop.stop_requested() ? cancelled() : ran;
}

Result<std::vector<Array>> Session::run(Sample& sample, Outputs wanted, const JobContext& job) const {
    const Runtime& runtime = m_engine.runtime;
    const OrtApi& api = runtime.api();
    std::vector<Owned<OrtValue>> owned;
    std::vector<const char*> inputNames;
    std::vector<const OrtValue*> inputs;
    for (auto& [name, array] : sample) {
        HS_ASSIGN(auto value, wrap(runtime, array));
        inputNames.push_back(name.c_str());
        inputs.push_back(owned.emplace_back(std::move(value)).get());
    }
    std::vector<const char*> outputNames;
    std::ranges::transform(m_outputs, std::back_inserter(outputNames), &std::string::c_str);
    std::vector<OrtValue*> outputs(outputNames.size());

    const Result<> ran = runWith(job, [&](const OrtRunOptions* options) {
        return api.Run(m_session.get(), options, inputNames.data(), inputs.data(), inputs.size(), outputNames.data(),
                       outputNames.size(), outputs.data());
    });
    for (OrtValue* output : outputs)
        owned.emplace_back(output, api.ReleaseValue);
    HS_TRY(ran);

    std::vector<Array> arrays(wanted == Outputs::Keep ? outputs.size() : 0);
    for (std::size_t slot = 0; slot < arrays.size(); ++slot) {
        HS_ASSIGN(arrays[slot], readValue(runtime, outputs[slot]));
    }
    return arrays;
}

Result<Owned<OrtIoBinding>> Session::bind(Sample& sample) const {
    const Runtime& runtime = m_engine.runtime;
    const OrtApi& api = runtime.api();
    HS_ASSIGN(auto binding, runtime.make<OrtIoBinding>(api.ReleaseIoBinding, [&](auto** out) {
        return api.CreateIoBinding(m_session.get(), out);
    }));
    for (auto& [name, array] : sample) {
        HS_ASSIGN(const auto value, wrap(runtime, array));
        HS_TRY(
            guarded(m_engine, [&] { return runtime.check(api.BindInput(binding.get(), name.c_str(), value.get())); }));
    }
    HS_TRY(runtime.check(api.SynchronizeBoundInputs(binding.get())));

    // Reading WebGPU's outputs back is the only way to wait for it.
    HS_ASSIGN(auto memory, hostMemory(runtime));
    if (m_engine.kind == EngineKind::Cuda) {
        HS_ASSIGN(memory, runtime.make<OrtMemoryInfo>(api.ReleaseMemoryInfo, [&](auto** out) {
            return api.CreateMemoryInfo("Cuda", OrtArenaAllocator, m_engine.index, OrtMemTypeDefault, out);
        }));
    }
    for (const std::string& name : m_outputs)
        HS_TRY(runtime.check(api.BindOutputToDevice(binding.get(), name.c_str(), memory.get())));
    return binding;
}

Result<> Session::runBound(OrtIoBinding* binding, const JobContext& job) const {
    const OrtApi& api = m_engine.runtime.api();
    HS_TRY(runWith(
        job, [&](const OrtRunOptions* options) { return api.RunWithBinding(m_session.get(), options, binding); }));
    return m_engine.runtime.check(api.SynchronizeBoundOutputs(binding));
}

Result<std::filesystem::path> Session::finishTimes() const {
    const Runtime& runtime = m_engine.runtime;
    HS_ASSIGN(OrtAllocator* const allocator, hostAllocator(runtime));
    char* name = nullptr;
    HS_TRY(runtime.check(runtime.api().SessionEndProfiling(m_session.get(), allocator, &name)));
    std::filesystem::path path = name;
    allocator->Free(allocator, name);
    return path;
}

bool isOutOfMemory(const Error& failure) {
    return mentions(failure, {"out of memory", "OUT_OF_DEVICE_MEMORY", "E_OUTOFMEMORY", "Failed to allocate memory",
                              "ALLOC_FAILED", "bad_alloc"});
}

} // namespace halfscope
