#pragma once

#include "core/base/result.h"

#include <filesystem>

namespace halfscope {

/// A text file as UTF-8, whichever Unicode form its byte order mark names. With `most`, only so many of its bytes.
Result<std::string> readText(const std::filesystem::path& path, std::uint64_t most = UINT64_MAX);

} // namespace halfscope
