#include "gpu/tensor_view.h"

#include <atomic>

namespace halfscope {

Result<TensorView> viewTensor(const Runtime& runtime, const OrtValue* value) {
    const OrtApi& api = runtime.api();
    HS_ASSIGN(const auto info,
              runtime.make<OrtTensorTypeAndShapeInfo>(api.ReleaseTensorTypeAndShapeInfo, [&](auto** out) {
                  return api.GetTensorTypeAndShape(value, out);
              }));
    ONNXTensorElementDataType type{};
    std::size_t rank = 0;
    void* data = nullptr;
    HS_TRY(runtime.check(api.GetTensorElementType(info.get(), &type)));
    HS_TRY(runtime.check(api.GetDimensionsCount(info.get(), &rank)));
    HS_TRY(runtime.check(api.GetTensorMutableData(const_cast<OrtValue*>(value), &data))); // It has no const form.

    TensorView tensor{static_cast<ElementType>(type), std::vector<std::int64_t>(rank)};
    HS_TRY(runtime.check(api.GetTensorShapeElementCount(info.get(), &tensor.count)));
    HS_TRY(runtime.check(api.GetDimensions(info.get(), tensor.shape.data(), rank)));
    tensor.data = {static_cast<std::byte*>(data), tensor.count * bitsOf(tensor.type) / 8};
    return tensor;
}

Result<> forEachPiece(const Runtime& runtime, const OrtKernelContext* context, std::size_t count,
                      const std::function<void(std::size_t, std::size_t)>& work) {
    constexpr std::size_t pieceSize = std::size_t{256} * 1024; // Less is not worth handing to another thread.
    if (count <= pieceSize) {
        work(0, count);
        return {};
    }
    // The runtime orders its threads itself. The atomics repeat that where ThreadSanitizer can see it.
    struct Shared {
        const std::function<void(std::size_t, std::size_t)>& work;
        std::size_t count;
        std::atomic<std::size_t> pieces = 0;
        std::atomic<std::size_t> finished = 0;
    } shared{work, count};
    shared.pieces = (count + pieceSize - 1) / pieceSize;
    const auto call = [](void* state, std::size_t index) {
        Shared& job = *static_cast<Shared*>(state);
        const bool isLast = index + 1 == job.pieces;
        job.work(index * pieceSize, isLast ? job.count - (index * pieceSize) : pieceSize);
        ++job.finished;
    };
    HS_TRY(runtime.check(runtime.api().KernelContext_ParallelFor(context, call, shared.pieces, 0, &shared)));
    return shared.finished == shared.pieces ? Result<>() : fail("ONNX Runtime left a part of a tensor unread");
}

} // namespace halfscope
