#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

struct zip;

namespace halfscope {

/// Whether so few bytes should not be trusted to become so many. Only a constant array shrinks this much.
bool inflatesTooFar(std::uint64_t stored, std::uint64_t inflated);

/// The container that numpy and PyTorch save arrays in.
class ZipArchive {
public:
    /// Nothing if it is no archive, or is cut short.
    static std::optional<ZipArchive> open(const std::filesystem::path& path);
    /// Likewise. `bytes` must outlive the archive.
    static std::optional<ZipArchive> view(std::string_view bytes);

    [[nodiscard]] std::vector<std::string> names() const;
    /// The content of the entry at that place in names().
    [[nodiscard]] Result<std::string> read(std::size_t index) const;

private:
    ZipArchive(zip* archive, std::uint64_t size);

    std::unique_ptr<zip, void (*)(zip*)> m_archive;
    std::uint64_t m_size;
};

} // namespace halfscope
