#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace halfscope {

/// ONNX's TensorProto.DataType. Only the types that our code names are listed; any other number is valid too.
enum class ElementType : std::int32_t { // NOLINT(performance-enum-size): holds whatever a file says.
    Unknown = 0,
    Float32 = 1,
    UInt8 = 2,
    Int8 = 3,
    UInt16 = 4,
    Int16 = 5,
    Int32 = 6,
    Int64 = 7,
    String = 8,
    Bool = 9,
    Float16 = 10,
    Float64 = 11,
    UInt32 = 12,
    UInt64 = 13,
    Complex64 = 14,
    Complex128 = 15,
    BFloat16 = 16,
};

/// The largest finite float16.
inline constexpr float halfLimit = 65504.0F;
/// Magnitudes up to this one round to zero in float16.
inline constexpr float halfVanishes = 0x1p-25F;

/// As numpy spells it: "float32".
std::string nameOf(ElementType type);
/// As operator schemas spell it: "float".
std::string_view schemaNameOf(ElementType type);
/// The inverse. Unknown if no type has that name.
ElementType elementTypeNamed(std::string_view schemaName);
/// Zero for strings and unknown types.
int bitsOf(ElementType type);
bool isInteger(ElementType type);
/// float16, bfloat16, float32 or float64.
bool isFloat(ElementType type);

} // namespace halfscope
