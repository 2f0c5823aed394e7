#pragma once

#include "core/base/saved_json.h"
#include "core/ranges/range.h"

namespace halfscope {

/// The same keys serve the profile file and `ranges --json`.
inline Json rangeToJson(const Range& range) {
    const auto finiteOrNull = [](float number) { return std::isfinite(number) ? Json(number) : Json(); };
    return {{"min", finiteOrNull(range.min)},
            {"max", finiteOrNull(range.max)},
            {"smallest", finiteOrNull(range.smallest)},
            {"count", range.count},
            {"nan", range.nan},
            {"inf", range.inf},
            {"zero", range.zero},
            {"fp16_underflow", range.vanishing}};
}

inline Range rangeFromJson(const Json& json) {
    const auto number = [&](const char* key, float fallback) {
        return json.at(key).is_null() ? fallback : json.at(key).get<float>();
    };
    return {number("min", Range::infinity),
            number("max", -Range::infinity),
            number("smallest", Range::infinity),
            json.at("count"),
            json.at("nan"),
            json.at("inf"),
            json.at("zero"),
            json.at("fp16_underflow")};
}

} // namespace halfscope
