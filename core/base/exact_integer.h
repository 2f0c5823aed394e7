#pragma once

#include <cmath>
#include <concepts>
#include <limits>

namespace halfscope {

/// Whether the number is whole and within the type's range, so that casting it loses nothing.
template <std::integral T>
bool holdsExactly(double number) {
    return number == std::trunc(number) && number >= static_cast<double>(std::numeric_limits<T>::lowest()) &&
           number < std::ldexp(1.0, std::numeric_limits<T>::digits);
}

} // namespace halfscope
