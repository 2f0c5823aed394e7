// What MinGW's std::filesystem gets wrong: it sees no links, keeps times in whole seconds, and cannot replace a file
// that is open.
#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <optional>

namespace halfscope {

/// An absolute path with no link in it. What exists of it is spelled as it is on the disk. Nothing if a link cannot be
/// followed.
std::optional<std::filesystem::path> withoutLinks(const std::filesystem::path& absolute);

/// Absolute, with no slash at its end, and without links if they can be followed.
std::filesystem::path resolved(const std::filesystem::path& path);

bool isLink(const std::filesystem::path& path);

/// The earliest time that there is, if the file is missing.
std::filesystem::file_time_type modifiedTimeOf(const std::filesystem::path& path);

/// Gives the file at `from` the name `to`. Whoever has the earlier file of that name open goes on reading it.
Result<> renameOver(const std::filesystem::path& from, const std::filesystem::path& to);

} // namespace halfscope
