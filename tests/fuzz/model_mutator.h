#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace halfscope::test {

/// The model with one field changed, so that it still parses but may no longer make sense. Changing bytes seldom gets
/// that far. Nothing if `bytes` are no model.
std::optional<std::string> mutateModel(std::string_view bytes, unsigned seed);

} // namespace halfscope::test
