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

/// A value in memory. Inputs are tensors, in row-major order; an output may be of any form.
struct Array {
    enum class Form : std::uint8_t {
        Tensor,
        Sequence,
        Map,
        Absent, ///< An optional with nothing in it.
        Opaque, ///< The runtime does not show what it holds.
    };

    ElementType type = ElementType::Unknown;
    std::vector<std::int64_t> shape;
    std::vector<std::byte> bytes;
    std::vector<std::string> texts; ///< The elements of a tensor of strings, which has no bytes.
    Form form = Form::Tensor;
    std::vector<Array> items; ///< Those of a sequence; or for a map, a tensor of its keys and one of its values.
};

/// The inputs of one run, by name.
using Sample = std::map<std::string, Array, std::less<>>;

/// Floats are rounded. Fails if an integer or boolean type cannot hold a number exactly.
Result<Array> makeArray(ElementType type, std::vector<std::int64_t> shape, std::span<const double> numbers);

} // namespace halfscope
