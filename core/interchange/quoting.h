// Text as a literal in other languages, and the way back. Nothing is ever run.
#pragma once

#include "core/base/result.h"

#include <vector>

namespace halfscope {

/// Bytes that are not UTF-8 come back as Python reads them in paths.
std::string pythonString(std::string_view text);

/// Takes a quoted string off the front of `line`, with Python's escapes. Nothing if no quote starts there.
Result<std::optional<std::string>> takeQuoted(std::string_view& line);

/// One word for a POSIX shell.
std::string shellWord(std::string_view text);

/// The words of shell commands, without comments.
Result<std::vector<std::string>> shellWords(std::string_view text);

} // namespace halfscope
