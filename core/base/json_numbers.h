#pragma once

#include "core/base/saved_json.h"

#include <cmath>
#include <concepts>

namespace halfscope {

/// The library would cast any number to any integer type. This throws Json::exception unless the type holds it.
template <std::integral T>
T wholeNumber(const Json& json) {
    const double number = json.get<double>();
    if (number != std::trunc(number) || number < static_cast<double>(std::numeric_limits<T>::min()) ||
        number >= std::ldexp(1.0, std::numeric_limits<T>::digits))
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
