#include "gpu/custom_op.h"

#include "core/base/draws.h"
#include "core/ranges/kernels.h"
#include "gpu/runnable/runnable_model.h"

namespace halfscope {
namespace {

Result<TensorView> makeOutputLike(const Runtime& runtime, OrtKernelContext* context, const TensorView& input) {
    OrtValue* value = nullptr;
    HS_TRY(runtime.check(
        runtime.api().KernelContext_GetOutput(context, 0, input.shape.data(), input.shape.size(), &value)));
    return viewTensor(runtime, value);
}

} // namespace

CustomOp::CustomOp(Runtime runtime, const Description& description, Compute compute)
    : OrtCustomOp{}, m_runtime(std::move(runtime)), m_description(description), m_compute(std::move(compute)) {
    version = Runtime::minimumApi;
    GetName = [](const OrtCustomOp* op) { return self(op).m_description.name; };
    GetExecutionProviderType = [](const OrtCustomOp* op) { return self(op).m_description.provider; };
    GetInputTypeCount = [](const OrtCustomOp*) -> std::size_t { return 1; };
    GetOutputTypeCount = [](const OrtCustomOp* op) { return self(op).m_description.outputs; };
    GetInputType = GetOutputType = [](const OrtCustomOp* op, std::size_t) { return self(op).m_description.type; };
    GetInputCharacteristic = [](const OrtCustomOp* op, std::size_t) { return self(op).m_description.inputs; };
    GetOutputCharacteristic = [](const OrtCustomOp*, std::size_t) { return INPUT_OUTPUT_REQUIRED; };
    GetVariadicInputMinArity = [](const OrtCustomOp*) { return 1; };
    GetVariadicInputHomogeneity = [](const OrtCustomOp*) { return 0; };
    GetInputMemoryType = [](const OrtCustomOp*, std::size_t) { return OrtMemTypeDefault; };
    CreateKernelV2 = [](const OrtCustomOp* op, const OrtApi* api, const OrtKernelInfo* info, void** out) {
        auto kernel = std::make_unique<Kernel>(&self(op), 0);
        OrtStatus* status =
            api->KernelInfoGetAttribute_int64(info, self(op).m_description.attribute, &kernel->attribute);
        *out = status ? nullptr : kernel.release();
        return status;
    };
    KernelDestroy = [](void* kernel) { delete static_cast<Kernel*>(kernel); };
    KernelComputeV2 = [](void* state, OrtKernelContext* context) -> OrtStatus* {
        const auto& [op, attribute] = *static_cast<Kernel*>(state);
        const Result<> result = op->run(context, attribute);
        return result ? nullptr : op->m_runtime.api().CreateStatus(ORT_FAIL, result.error().message.c_str());
    };
}

Result<> CustomOp::run(OrtKernelContext* context, std::int64_t attribute) const {
    const OrtValue* value = nullptr;
    HS_TRY(m_runtime.check(m_runtime.api().KernelContext_GetInput(context, 0, &value)));
    HS_ASSIGN(const TensorView input, viewTensor(m_runtime, value));
    return m_compute(context, attribute, input);
}

CustomOp CustomOp::probe(const Runtime& runtime, const char* provider, Compute compute) {
    return {
        runtime,
        {RunnableModel::probeOp, RunnableModel::slotAttribute, provider, 0, ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED},
        std::move(compute)};
}

CustomOp CustomOp::witness(const Runtime& runtime, Compute compute) {
    return {runtime,
            {.name = RunnableModel::witnessOp,
             .attribute = RunnableModel::slotAttribute,
             .provider = cpu,
             .outputs = 0,
             .type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED,
             .inputs = INPUT_OUTPUT_VARIADIC},
            std::move(compute)};
}

CustomOp CustomOp::round(const Runtime& runtime) {
    const auto compute = [runtime](OrtKernelContext* context, std::int64_t type, const TensorView& input) -> Result<> {
        HS_ASSIGN(const TensorView output, makeOutputLike(runtime, context, input));
        return forEachPiece(runtime, context, input.data.size(), [&](std::size_t offset, std::size_t size) {
            roundThrough(static_cast<ElementType>(type), asFloats(input.data.subspan(offset, size)),
                         {reinterpret_cast<float*>(output.data.data() + offset), size / sizeof(float)});
        });
    };
    return {runtime,
            {RunnableModel::roundOp, RunnableModel::typeAttribute, cpu, 1, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT},
            compute};
}

CustomOp CustomOp::disturb(const Runtime& runtime) {
    const auto compute = [runtime](OrtKernelContext* context, std::int64_t bits, const TensorView& input) -> Result<> {
        HS_ASSIGN(const TensorView output, makeOutputLike(runtime, context, input));
        const double step = std::ldexp(1.0, -static_cast<int>(bits));
        Draws draws(0);
        std::ranges::transform(asFloats(input.data), reinterpret_cast<float*>(output.data.data()), [&](float number) {
            // A whole number is a count, a rate or a mask, and is meant exactly.
            const double change = number == std::floor(number) ? 0 : step * (2 * draws.uniform() - 1);
            return static_cast<float>(number * (1 + change));
        });
        return {};
    };
    return {runtime,
            {RunnableModel::disturbOp, RunnableModel::bitsAttribute, cpu, 1, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT},
            compute};
}

} // namespace halfscope
