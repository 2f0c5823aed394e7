#pragma once

#include "core/model/element_type.h"
#include "gpu/runtime.h"

#include <span>
#include <vector>

namespace halfscope {

/// One of the runtime's tensors. Its data is in the memory of the device that holds it.
struct TensorView {
    ElementType type = ElementType::Unknown;
    std::vector<std::int64_t> shape;
    std::size_t count = 0;
    std::span<std::byte> data;
};

Result<TensorView> viewTensor(const Runtime& runtime, const OrtValue* value);

/// Calls `work` for pieces of `count` bytes, on the runtime's own threads so that it does not compete with them.
Result<> forEachPiece(const Runtime& runtime, const OrtKernelContext* context, std::size_t count,
                      const std::function<void(std::size_t offset, std::size_t size)>& work);

} // namespace halfscope
