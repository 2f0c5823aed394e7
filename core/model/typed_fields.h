#pragma once

// Between raw bytes and the other forms that a tensor's numbers take.

#include "core/base/file.h"
#include "core/model/element_type.h"
#include "core/model/onnx_fwd.h"

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace halfscope {

using ByteSink = std::function<Result<>(std::span<const std::byte>)>;

/// The data that the message itself holds, in `raw_data` or in a typed field.
std::vector<std::byte> embeddedBytes(const onnx::TensorProto& tensor);

/// Streams the typed fields of the TensorProto in a range of `file`, packed or not, as raw bytes.
Result<> decodeTypedFields(const File& file, std::uint64_t offset, std::uint64_t size, ElementType type,
                           const ByteSink& sink);

/// Fails for strings, complex numbers and the 8-bit and smaller floats.
Result<std::vector<double>> decodeNumbers(ElementType type, std::span<const std::byte> bytes);

} // namespace halfscope
