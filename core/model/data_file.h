#pragma once

#include "core/base/file.h"

#include <cstdint>
#include <filesystem>
#include <string>

namespace halfscope {

/// A file that holds weights, as it was when the model was opened.
struct DataFile {
    std::filesystem::path path; ///< Absolute, with links resolved.
    std::uint64_t size = 0;
    std::filesystem::file_time_type modified;

    static Result<DataFile> at(const std::filesystem::path& path);

    [[nodiscard]] bool hasChanged() const;
    /// Fails if the file has changed, since the model's offsets would then be wrong.
    [[nodiscard]] Result<File> open() const;
};

/// Finds the file that a model's `location` names. Only the model's folder, what is below it, and the blobs of the
/// Hugging Face cache that holds the model are in reach.
Result<DataFile> findDataFile(const std::filesystem::path& modelPath, const std::string& location);

} // namespace halfscope
