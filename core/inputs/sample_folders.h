#pragma once

// What a folder of samples holds.

#include "core/base/result.h"

#include <filesystem>
#include <vector>

namespace halfscope {

enum class EntryKind : std::uint8_t {
    Folder,
    Npz,
    Npy,
    Tensor,
    Polygraphy,
    Familiar, ///< No sample, but often found beside them: a model, a file of ours, or a hidden file.
    Unknown,  ///< A hidden folder too: it may be a repository's, or still being written.
};

/// By the name where that tells, or else by the first bytes.
EntryKind entryKindOf(const std::filesystem::path& path);

/// Sorted so that "input_2" comes before "input_10".
Result<std::vector<std::filesystem::path>> entriesOf(const std::filesystem::path& folder);

/// Whether it is a sample or a part of one, or a folder that holds any.
bool holdsAnySample(const std::filesystem::path& path);

} // namespace halfscope
