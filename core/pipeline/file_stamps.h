#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace halfscope {

/// Changes when one of the files does, or the list of a folder's entries.
std::string stampsOf(const std::vector<std::filesystem::path>& paths);

/// Some files and folders as they were at one moment, with all that is below the folders.
class FileWatch {
public:
    FileWatch() = default;
    explicit FileWatch(std::vector<std::filesystem::path> paths) : m_paths(std::move(paths)), m_stamps(read()) {}

    /// Touches the disk.
    [[nodiscard]] bool hasChanged() const { return read() != m_stamps; }

private:
    [[nodiscard]] std::string read() const;

    std::vector<std::filesystem::path> m_paths;
    std::string m_stamps;
};

} // namespace halfscope
