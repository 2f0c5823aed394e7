#pragma once

#include "core/base/result.h"
#include "core/model/element_type.h"

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace halfscope {

/// A tensor in memory, in row-major order.
struct Array {
    ElementType type = ElementType::Unknown;
    std::vector<std::int64_t> shape;
    std::vector<std::byte> bytes;
};

/// The inputs of one run, by name.
using Sample = std::map<std::string, Array, std::less<>>;

/// Floats are rounded. Fails if an integer or boolean type cannot hold a number exactly.
Result<Array> makeArray(ElementType type, std::vector<std::int64_t> shape, std::span<const double> numbers);

} // namespace halfscope
