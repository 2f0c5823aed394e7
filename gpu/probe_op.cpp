#include "gpu/probe_op.h"

#include "core/writer/probed_model.h"

namespace halfscope {
namespace {

const ProbeOp& self(const OrtCustomOp* op) {
    return *static_cast<const ProbeOp*>(op);
}

} // namespace

ProbeOp::ProbeOp(Runtime runtime, Reducer& reducer)
    : OrtCustomOp{}, m_runtime(std::move(runtime)), m_reducer(&reducer) {
    version = Runtime::minimumApi;
    GetName = [](const OrtCustomOp*) { return ProbedModel::op; };
    GetExecutionProviderType = [](const OrtCustomOp* op) { return self(op).m_reducer->provider(); };
    GetInputTypeCount = [](const OrtCustomOp*) -> std::size_t { return 1; };
    GetOutputTypeCount = [](const OrtCustomOp*) -> std::size_t { return 0; };
    GetInputType =
        GetOutputType = [](const OrtCustomOp*, std::size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED; };
    GetInputCharacteristic =
        GetOutputCharacteristic = [](const OrtCustomOp*, std::size_t) { return INPUT_OUTPUT_REQUIRED; };
    GetInputMemoryType = [](const OrtCustomOp*, std::size_t) { return OrtMemTypeDefault; };
    CreateKernelV2 = [](const OrtCustomOp* op, const OrtApi* api, const OrtKernelInfo* info, void** out) {
        auto kernel = std::make_unique<Kernel>(&self(op), 0);
        OrtStatus* status = api->KernelInfoGetAttribute_int64(info, ProbedModel::slotAttribute, &kernel->slot);
        *out = status ? nullptr : kernel.release();
        return status;
    };
    KernelDestroy = [](void* kernel) { delete static_cast<Kernel*>(kernel); };
    KernelComputeV2 = [](void* state, OrtKernelContext* context) -> OrtStatus* {
        const auto& [op, slot] = *static_cast<Kernel*>(state);
        const Result<> result = op->compute(static_cast<std::size_t>(slot), context);
        return result ? nullptr : op->m_runtime.api().CreateStatus(ORT_FAIL, result.error().message.c_str());
    };
}

Result<> ProbeOp::compute(std::size_t slot, const OrtKernelContext* context) const {
    const OrtApi& api = m_runtime.api();
    const OrtValue* value = nullptr;
    HS_TRY(m_runtime.check(api.KernelContext_GetInput(context, 0, &value)));
    HS_ASSIGN(const auto info,
              m_runtime.make<OrtTensorTypeAndShapeInfo>(api.ReleaseTensorTypeAndShapeInfo, [&](auto** out) {
                  return api.GetTensorTypeAndShape(value, out);
              }));
    ONNXTensorElementDataType type{};
    std::size_t rank = 0;
    std::size_t count = 0;
    void* data = nullptr;
    HS_TRY(m_runtime.check(api.GetTensorElementType(info.get(), &type)));
    HS_TRY(m_runtime.check(api.GetDimensionsCount(info.get(), &rank)));
    HS_TRY(m_runtime.check(api.GetTensorShapeElementCount(info.get(), &count)));
    HS_TRY(m_runtime.check(api.GetTensorMutableData(const_cast<OrtValue*>(value), &data))); // It has no const form.

    ProbedTensor tensor{slot, static_cast<ElementType>(type), std::vector<std::int64_t>(rank)};
    HS_TRY(m_runtime.check(api.GetDimensions(info.get(), tensor.shape.data(), rank)));
    tensor.data = {static_cast<const std::byte*>(data), count * bitsOf(tensor.type) / 8};
    return m_reducer->reduce(context, tensor);
}

} // namespace halfscope
