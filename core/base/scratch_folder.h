#pragma once

#include "core/base/result.h"

#include <filesystem>

namespace halfscope {

/// A new folder for temporary files, which goes with them when this does.
class ScratchFolder {
public:
    /// Below the system's temporary folder, which TMPDIR can move.
    static Result<std::shared_ptr<const ScratchFolder>> create();

    explicit ScratchFolder(std::filesystem::path path) : m_path(std::move(path)) {}
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder(ScratchFolder&&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ScratchFolder& operator=(ScratchFolder&&) = delete;
    ~ScratchFolder();

    [[nodiscard]] std::filesystem::path operator/(std::string_view name) const { return m_path / name; }
    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }

private:
    std::filesystem::path m_path;
};

using ScratchPtr = std::shared_ptr<const ScratchFolder>;

} // namespace halfscope
