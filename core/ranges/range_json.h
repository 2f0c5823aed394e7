#pragma once

#include "core/base/saved_json.h"
#include "core/ranges/profile.h"

namespace halfscope {

inline Json finiteOrNull(double number) {
    return std::isfinite(number) ? Json(number) : Json();
}

/// The same keys serve the profile file and `ranges --json`.
Json tensorToJson(const TensorProfile& tensor);
/// Throws Json::exception on missing or mistyped keys.
Result<TensorProfile> tensorFromJson(const Json& json);

} // namespace halfscope
