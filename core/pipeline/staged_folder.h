#pragma once

#include "core/base/staged_file.h"

namespace halfscope {

/// A folder that appears whole or not at all. It is filled beside its target, and removed unless committed.
class StagedFolder {
public:
    /// Makes the target's parents, and clears what a killed process left there.
    static Result<std::unique_ptr<StagedFolder>> create(const std::filesystem::path& target);

    StagedFolder(File lock, std::filesystem::path target);
    StagedFolder(const StagedFolder&) = delete;
    StagedFolder(StagedFolder&&) = delete;
    StagedFolder& operator=(const StagedFolder&) = delete;
    StagedFolder& operator=(StagedFolder&&) = delete;
    ~StagedFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }

    /// Puts it in the target's place, and removes the folder that was there.
    Result<> commit();

private:
    File m_lock; ///< Beside the folder. It tells the folder from one that a killed process left.
    std::filesystem::path m_path;
    std::filesystem::path m_target;
};

/// Whether a file or folder could be made there, with its parents. It leaves nothing behind.
Result<> checkWritable(const std::filesystem::path& path);
Result<> makeParentsOf(const std::filesystem::path& path);

} // namespace halfscope
