#pragma once

#include "core/base/text.h"
#include "core/inputs/sample_source.h"

namespace halfscope {

/// The array in the type that an input takes. Fails if its shape is wrong, or its elements would not survive.
Result<Array> fitArray(Array array, const ValueType& wanted);

/// "'a', 'b'", or "nothing".
std::string quotedNames(auto&& names) {
    std::vector<std::string> quoted;
    std::ranges::transform(names, std::back_inserter(quoted),
                           [](std::string_view name) { return formatted("'{}'", printable(name)); });
    return quoted.empty() ? "nothing" : join(quoted, ", ");
}

} // namespace halfscope
