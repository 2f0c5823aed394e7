// Stands in for the parts of std::filesystem that go wrong with MinGW. There it sees no links, takes \\server\share for
// a folder of the current drive, keeps times in whole seconds, and cannot replace a file that is open.
#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <optional>

namespace halfscope {

/// As seen from the current folder. Empty for an empty path.
std::filesystem::path absolutePath(const std::filesystem::path& path);

/// Where `path` leads from the absolute `folder`, with no "." or ".." left in it.
std::filesystem::path pathFrom(const std::filesystem::path& folder, const std::filesystem::path& path);

/// The way from `folder` to `path`, with forward slashes, or all of `path` if there is none. Both must be absolute.
std::string wayTo(const std::filesystem::path& path, const std::filesystem::path& folder);

/// The drive or network share of an absolute path. Only Windows has several.
std::filesystem::path driveOf(const std::filesystem::path& path);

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

/// `to` must not exist.
std::error_code renameFolder(const std::filesystem::path& from, const std::filesystem::path& to);

/// Removes a file, or a folder with all that it holds. It removes a link, and never what that leads to.
std::error_code removeTree(const std::filesystem::path& path);

} // namespace halfscope
