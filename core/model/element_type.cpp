#include "core/model/element_type.h"

#include "core/base/formatted.h"
#include <algorithm>
#include <array>

namespace halfscope {
namespace {

struct Description {
    std::string_view schemaName;
    int bits;
};

// Indexed by the type's number.
constexpr std::array<Description, 27> descriptions{{
    {"unknown", 0},        {"float", 32},    {"uint8", 8},        {"int8", 8},           {"uint16", 16},
    {"int16", 16},         {"int32", 32},    {"int64", 64},       {"string", 0},         {"bool", 8},
    {"float16", 16},       {"double", 64},   {"uint32", 32},      {"uint64", 64},        {"complex64", 64},
    {"complex128", 128},   {"bfloat16", 16}, {"float8e4m3fn", 8}, {"float8e4m3fnuz", 8}, {"float8e5m2", 8},
    {"float8e5m2fnuz", 8}, {"uint4", 4},     {"int4", 4},         {"float4e2m1", 4},     {"float8e8m0", 8},
    {"uint2", 2},          {"int2", 2},
}};

bool isListed(ElementType type) {
    return static_cast<std::size_t>(type) < descriptions.size();
}

const Description& describe(ElementType type) {
    return descriptions[isListed(type) ? static_cast<std::size_t>(type) : 0];
}

} // namespace

std::string nameOf(ElementType type) {
    if (type == ElementType::Float32 || type == ElementType::Float64)
        return formatted("float{}", bitsOf(type));
    return isListed(type) ? std::string(schemaNameOf(type)) : formatted("type{}", static_cast<int>(type));
}

std::string_view schemaNameOf(ElementType type) {
    return describe(type).schemaName;
}

ElementType elementTypeNamed(std::string_view schemaName) {
    const auto* found = std::ranges::find(descriptions, schemaName, &Description::schemaName);
    return static_cast<ElementType>(found == descriptions.end() ? 0 : found - descriptions.begin());
}

int bitsOf(ElementType type) {
    return describe(type).bits;
}

bool isInteger(ElementType type) {
    return schemaNameOf(type).starts_with("int") || schemaNameOf(type).starts_with("uint");
}

bool isFloat(ElementType type) {
    using enum ElementType;
    return type == Float32 || type == Float16 || type == BFloat16 || type == Float64;
}

} // namespace halfscope
