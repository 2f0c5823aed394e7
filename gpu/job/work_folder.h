#pragma once

#include "core/base/file.h"
#include "core/base/scratch_folder.h"

#include <optional>
#include <set>

namespace halfscope {

/// Where samples and profiles wait for the next run on the same source. Each entry's name is a digest of all that it
/// depends on, so one that exists is valid.
class WorkFolder {
public:
    /// Below `base`, or if that is empty, below the user's cache folder. It is temporary if there is none, or if
    /// another run is using it.
    static Result<WorkFolder> open(const std::filesystem::path& source, const std::filesystem::path& base);

    /// The entry need not exist.
    std::filesystem::path use(std::string_view kind, std::string_view dependencies);
    void removeUnused() const;

private:
    WorkFolder(std::filesystem::path path, std::optional<File> lock, ScratchPtr scratch)
        : m_path(std::move(path)), m_lock(std::move(lock)), m_scratch(std::move(scratch)) {}

    std::filesystem::path m_path;
    std::optional<File> m_lock;
    ScratchPtr m_scratch;
    std::set<std::filesystem::path> m_used;
};

} // namespace halfscope
