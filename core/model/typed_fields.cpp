#include "core/model/typed_fields.h"

#include "core/model/protos.h"
#include "core/model/skeleton.h"
#include "core/model/wire_stream.h"

#include <google/protobuf/wire_format_lite.h>
#include <hwy/base.h>
#include <onnx/onnx_pb.h>

#include <bit>
#include <cstring>

namespace halfscope {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX data is little-endian, and is used without swapping");

using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

/// The bytes that one entry of an integer field stands for. Types below 8 bits come packed, a byte an entry.
std::size_t bytesPerEntry(ElementType type) {
    return static_cast<std::size_t>(std::clamp(bitsOf(type) / 8, 1, 8));
}

void appendLowBytes(std::vector<std::byte>& out, std::uint64_t value, std::size_t count) {
    for (std::size_t index = 0; index < count; ++index)
        out.push_back(static_cast<std::byte>(value >> (8 * index)));
}

bool readEntry(CodedInputStream& in, int field, ElementType type, std::vector<std::byte>& out) {
    std::size_t width = 0;
    switch (field) {
    case onnx::TensorProto::kRawDataFieldNumber: width = 1; break;
    case onnx::TensorProto::kFloatDataFieldNumber: width = 4; break;
    case onnx::TensorProto::kDoubleDataFieldNumber: width = 8; break;
    default: break;
    }
    std::uint64_t value = 0;
    if (!(width == 0 ? in.ReadVarint64(&value) : in.ReadRaw(&value, static_cast<int>(width))))
        return false;
    appendLowBytes(out, value, width == 0 ? bytesPerEntry(type) : width);
    return true;
}

template <typename T>
std::vector<double> widen(std::span<const std::byte> bytes) {
    std::vector<double> numbers(bytes.size() / sizeof(T));
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        T element{};
        hwy::CopyBytes<sizeof(T)>(bytes.data() + (index * sizeof(T)), &element);
        numbers[index] = hwy::ConvertScalarTo<double>(element);
    }
    return numbers;
}

} // namespace

std::vector<std::byte> embeddedBytes(const onnx::TensorProto& tensor) {
    const auto copy = [](const auto& field) {
        const auto bytes = std::as_bytes(std::span(field.data(), field.size()));
        return std::vector(bytes.begin(), bytes.end());
    };
    if (!tensor.raw_data().empty())
        return copy(tensor.raw_data());
    if (tensor.float_data_size() > 0)
        return copy(tensor.float_data());
    if (tensor.double_data_size() > 0)
        return copy(tensor.double_data());
    std::vector<std::byte> bytes;
    const auto append = [&](const auto& field) {
        for (const auto value : field)
            appendLowBytes(bytes, static_cast<std::uint64_t>(value), bytesPerEntry(elementTypeOf(tensor)));
    };
    append(tensor.int32_data());
    append(tensor.int64_data());
    append(tensor.uint64_data());
    return bytes;
}

Result<> decodeTypedFields(const File& file, std::uint64_t offset, std::uint64_t size, ElementType type,
                           const ByteSink& sink) {
    constexpr std::size_t pieceSize = std::size_t{64} * 1024;
    const auto damaged = [&] { return fail("the tensor at byte {} is damaged", offset); };
    WireStream stream(file, offset, size);
    CodedInputStream& in = stream.coded();
    std::vector<std::byte> piece;
    const auto take = [&](int field) -> Result<> {
        if (!readEntry(in, field, type, piece))
            return damaged();
        return piece.size() < pieceSize ? Result<>() : sink(std::exchange(piece, {}));
    };
    while (in.BytesUntilLimit() > 0) {
        const std::uint32_t tag = in.ReadTag();
        const int field = Wire::GetTagFieldNumber(tag);
        if (!isPayloadField(field)) {
            if (!Wire::SkipField(&in, tag))
                return damaged();
        } else if (Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED) {
            const auto outerLimit = in.ReadLengthAndPushLimit();
            while (in.BytesUntilLimit() > 0)
                HS_TRY(take(field));
            in.PopLimit(outerLimit);
        } else {
            HS_TRY(take(field));
        }
    }
    return sink(piece);
}

Result<std::vector<double>> decodeNumbers(ElementType type, std::span<const std::byte> bytes) {
    switch (type) {
    case ElementType::Float32: return widen<float>(bytes);
    case ElementType::Float64: return widen<double>(bytes);
    case ElementType::Float16: return widen<hwy::float16_t>(bytes);
    case ElementType::BFloat16: return widen<hwy::bfloat16_t>(bytes);
    case ElementType::Bool:
    case ElementType::UInt8: return widen<std::uint8_t>(bytes);
    case ElementType::Int8: return widen<std::int8_t>(bytes);
    case ElementType::UInt16: return widen<std::uint16_t>(bytes);
    case ElementType::Int16: return widen<std::int16_t>(bytes);
    case ElementType::UInt32: return widen<std::uint32_t>(bytes);
    case ElementType::Int32: return widen<std::int32_t>(bytes);
    case ElementType::UInt64: return widen<std::uint64_t>(bytes);
    case ElementType::Int64: return widen<std::int64_t>(bytes);
    default: return fail("{} is not a type of plain numbers", nameOf(type));
    }
}

} // namespace halfscope
