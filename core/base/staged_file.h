#pragma once

#include "core/base/file.h"

#include <filesystem>
#include <string_view>

namespace halfscope {

/// An output that appears whole or not at all. It is written beside its target, and removed unless committed.
class StagedFile {
public:
    static Result<StagedFile> create(const std::filesystem::path& target);

    StagedFile(StagedFile&& other) noexcept;
    StagedFile(const StagedFile&) = delete;
    StagedFile& operator=(StagedFile&&) = delete;
    StagedFile& operator=(const StagedFile&) = delete;
    ~StagedFile();

    [[nodiscard]] const File& file() const { return m_file; }

    /// Syncs the file and renames it to its target.
    Result<> commit();

private:
    StagedFile(File file, std::filesystem::path staged, std::filesystem::path target);

    File m_file;
    std::filesystem::path m_staged; ///< Empty once there is nothing to remove.
    std::filesystem::path m_target;
};

Result<> writeWholeFile(const std::filesystem::path& target, std::string_view bytes);

} // namespace halfscope
