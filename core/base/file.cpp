#include "core/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace halfscope {
namespace {

Failure systemFailure(std::string_view verb, const std::filesystem::path& path) {
    return fail("cannot {} {}: {}", verb, path.string(), std::generic_category().message(errno));
}

} // namespace

Result<File> File::openToRead(const std::filesystem::path& path) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    File file(path, ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (file.m_handle < 0 || ::fstat(file.m_handle, &status) != 0)
        return systemFailure("open", path);
    if (!S_ISREG(status.st_mode))
        return fail("{} is {}", path.string(), S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file");
    return file;
}

Result<File> File::create(const std::filesystem::path& path) {
    File file(path, ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file.m_handle < 0)
        return systemFailure("write in", path.parent_path());
    return file;
}

File::~File() {
    if (m_handle >= 0)
        ::close(m_handle);
}

std::uint64_t File::size() const {
    struct stat status{};
    return ::fstat(m_handle, &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
}

Result<> File::read(std::uint64_t offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::pread(m_handle, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count == 0)
            return fail("{} ends too early", m_path.string());
        if (count < 0 && errno != EINTR)
            return systemFailure("read", m_path);
        const auto done = static_cast<std::size_t>(std::max<ssize_t>(count, 0));
        offset += done;
        bytes = bytes.subspan(done);
    }
    return {};
}

Result<> File::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::pwrite(m_handle, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count < 0 && errno != EINTR)
            return systemFailure("write in", m_path.parent_path());
        const auto done = static_cast<std::size_t>(std::max<ssize_t>(count, 0));
        offset += done;
        bytes = bytes.subspan(done);
    }
    return {};
}

void File::startFlushing([[maybe_unused]] std::uint64_t offset, [[maybe_unused]] std::uint64_t size) const {
#ifdef __linux__
    ::sync_file_range(m_handle, static_cast<off_t>(offset), static_cast<off_t>(size), SYNC_FILE_RANGE_WRITE);
#endif
}

Result<> File::sync() const {
    if (::fsync(m_handle) != 0)
        return systemFailure("write in", m_path.parent_path());
    return {};
}

Result<std::string> readWholeFile(const std::filesystem::path& path) {
    HS_ASSIGN(const File file, File::openToRead(path));
    std::string bytes(file.size(), '\0');
    HS_TRY(file.read(0, std::as_writable_bytes(std::span(bytes))));
    return bytes;
}

void syncFolder(const std::filesystem::path& folder) {
    if (const int handle = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); handle >= 0) {
        ::fsync(handle);
        ::close(handle);
    }
}

bool isSameFile(const std::filesystem::path& first, const std::filesystem::path& second) {
    std::error_code ignored;
    return std::filesystem::equivalent(first, second, ignored);
}

bool isWithin(const std::filesystem::path& path, const std::filesystem::path& folder) {
    return std::ranges::mismatch(folder, path).in1 == folder.end();
}

} // namespace halfscope
