#pragma once

#include "core/base/result.h"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

namespace halfscope {

/// An open file, read and written by offset, so that threads can share it.
/// Not memory-mapped: a file that shrinks under a mapping would kill the process.
class File {
public:
    static Result<File> openToRead(const std::filesystem::path& path);
    /// Fails if the path exists.
    static Result<File> create(const std::filesystem::path& path);
    /// Never follows a link.
    static Result<File> openToWrite(const std::filesystem::path& path);

    File(File&& other) noexcept : m_path(std::move(other.m_path)), m_handle(std::exchange(other.m_handle, -1)) {}
    File(const File&) = delete;
    File& operator=(File&&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    [[nodiscard]] std::uint64_t size() const;
    /// Differs after any write, also one that puts the time of modification back, and for a copy.
    [[nodiscard]] std::string stamp() const;
    /// Fills all of `bytes`, or fails.
    Result<> read(std::uint64_t offset, std::span<std::byte> bytes) const;
    Result<> write(std::uint64_t offset, std::span<const std::byte> bytes) const;
    /// Lets the disk work on a written range now, so that sync() has little left to wait for.
    void startFlushing(std::uint64_t offset, std::uint64_t size) const;
    Result<> sync() const;

    enum class Lock : std::uint8_t {
        Taken,
        Lost, ///< Another holds it, or the path no longer names this file.
        Unsupported,
    };

    /// Marks the file as in use until it is closed, which a killed process does too. It does not wait.
    [[nodiscard]] Lock tryLock() const;

private:
    File(std::filesystem::path path, int handle) : m_path(std::move(path)), m_handle(handle) {}

    std::filesystem::path m_path;
    int m_handle;
};

Result<std::string> readWholeFile(const std::filesystem::path& path);

/// Makes a rename in `folder` survive a power cut, where the file system can.
void syncFolder(const std::filesystem::path& folder);

/// Whether both exist and are one file, through any link.
bool isSameFile(const std::filesystem::path& first, const std::filesystem::path& second);

/// Whether `path` is `folder` or below it. Both must be absolute and free of links.
bool isWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

} // namespace halfscope
