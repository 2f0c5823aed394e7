#pragma once

#include "core/base/file.h"

#include <filesystem>
#include <string_view>
#include <vector>

namespace halfscope {

/// An output that appears whole or not at all. It is written beside its target, and removed unless committed.
/// It is locked meanwhile, which tells it from one that a killed process left.
class StagedFile {
public:
    static constexpr std::string_view extension = ".part";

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

/// A hidden name in `folder` for a file that exists only while we write there.
std::filesystem::path workFilePath(const std::filesystem::path& folder, std::uint32_t number,
                                   std::string_view extension);

/// The work files in `folder` with this extension that no process holds. They come locked, so one caller gets each.
std::vector<File> abandonedWorkFiles(const std::filesystem::path& folder, std::string_view extension);

} // namespace halfscope
