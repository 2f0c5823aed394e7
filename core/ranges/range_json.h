#pragma once

#include "core/base/json_fwd.h"
#include "core/ranges/profile.h"

namespace halfscope {

/// The same keys serve the profile file and `ranges --json`.
Json tensorToJson(const TensorProfile& tensor);
/// Throws Json::exception on missing or mistyped keys.
Result<TensorProfile> tensorFromJson(const Json& json);
Result<> checkTensorKeys(const Json& json);

} // namespace halfscope
