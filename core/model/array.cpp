#include "core/model/array.h"

#include "core/base/exact_integer.h"
#include "core/base/text.h"

#include <hwy/base.h>

#include <cmath>
#include <limits>

namespace halfscope {
namespace {

template <typename T>
Result<> encode(std::span<const double> numbers, Array& array) {
    array.bytes.resize(numbers.size() * sizeof(T));
    std::byte* next = array.bytes.data();
    for (const double number : numbers) {
        T element{};
        if constexpr (std::is_integral_v<T>) {
            if (!holdsExactly<T>(number))
                return fail("{} cannot hold the value {}", nameOf(array.type), formatNumber(number));
            element = static_cast<T>(number);
        } else {
            element = hwy::ConvertScalarTo<T>(number);
        }
        hwy::CopyBytes<sizeof(T)>(&element, next);
        next += sizeof(T);
    }
    return {};
}

Result<> encodeAs(std::span<const double> numbers, Array& array) {
    switch (array.type) {
    case ElementType::Float32: return encode<float>(numbers, array);
    case ElementType::Float64: return encode<double>(numbers, array);
    case ElementType::Float16: return encode<hwy::float16_t>(numbers, array);
    case ElementType::BFloat16: return encode<hwy::bfloat16_t>(numbers, array);
    case ElementType::Bool: return encode<bool>(numbers, array);
    case ElementType::UInt8: return encode<std::uint8_t>(numbers, array);
    case ElementType::Int8: return encode<std::int8_t>(numbers, array);
    case ElementType::UInt16: return encode<std::uint16_t>(numbers, array);
    case ElementType::Int16: return encode<std::int16_t>(numbers, array);
    case ElementType::UInt32: return encode<std::uint32_t>(numbers, array);
    case ElementType::Int32: return encode<std::int32_t>(numbers, array);
    case ElementType::UInt64: return encode<std::uint64_t>(numbers, array);
    case ElementType::Int64: return encode<std::int64_t>(numbers, array);
    default: return fail("inputs of type {} are not supported", nameOf(array.type));
    }
}

} // namespace

Result<Array> makeArray(ElementType type, std::vector<std::int64_t> shape, std::span<const double> numbers) {
    Array array{type, std::move(shape)};
    HS_TRY(encodeAs(numbers, array));
    return array;
}

} // namespace halfscope
