#pragma once

#include <string_view>

namespace halfscope::test {

/// Gives the bytes to the named parser, and what it accepts to the stages that follow. Returns whether it accepted
/// them. Nothing may crash, hang or throw. The parsers are model, samples, profile, block-list, placement and log.
bool exerciseParser(std::string_view parser, std::string_view bytes);

} // namespace halfscope::test
