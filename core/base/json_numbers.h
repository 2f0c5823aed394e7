#pragma once

#include "core/base/exact_integer.h"
#include "core/base/saved_json.h"

namespace halfscope {

/// The library would cast any number to any integer type. This throws Json::exception unless the type holds it.
template <std::integral T>
T wholeNumber(const Json& json) {
    if (!holdsExactly<T>(json.get<double>()))
        throw Json::out_of_range::create(406, dumpJson(json) + " is no whole number in the range expected", &json);
    return json.get<T>();
}

template <std::integral T>
std::vector<T> wholeNumbers(const Json& json) {
    std::vector<T> numbers;
    std::ranges::transform(json.get_ref<const Json::array_t&>(), std::back_inserter(numbers), wholeNumber<T>);
    return numbers;
}

} // namespace halfscope
