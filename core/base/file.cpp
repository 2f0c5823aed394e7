#include "core/base/file.h"

#include <fcntl.h>
#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cerrno>
#include <optional>
#include <system_error>

namespace halfscope {
namespace {

using std::filesystem::file_type;

struct Status {
    std::pair<std::uint64_t, std::uint64_t> identity; ///< The volume, and the file's number on it.
    std::int64_t changed = 0;                         ///< The system sets this time, and no program can.
};

// The system's calls. Each that fails leaves its reason for lastError().
#ifdef _WIN32

std::error_code lastError() {
    return {static_cast<int>(::GetLastError()), std::system_category()};
}

HANDLE native(int handle) {
    return reinterpret_cast<HANDLE>(::_get_osfhandle(handle));
}

int openWith(const std::filesystem::path& path, DWORD access, DWORD creation, DWORD flags = 0) {
    // A staged file is renamed or removed while open, which needs FILE_SHARE_DELETE. The last flag lets folders open.
    const HANDLE file = ::CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                      nullptr, creation, flags | FILE_FLAG_BACKUP_SEMANTICS, nullptr);
    return file == INVALID_HANDLE_VALUE ? -1 : ::_open_osfhandle(reinterpret_cast<std::intptr_t>(file), _O_NOINHERIT);
}

int openExisting(const std::filesystem::path& path) {
    return openWith(path, GENERIC_READ, OPEN_EXISTING);
}

int openNew(const std::filesystem::path& path) {
    return openWith(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW);
}

int openWritable(const std::filesystem::path& path) {
    return openWith(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT);
}

Status statusOf(int handle) {
    BY_HANDLE_FILE_INFORMATION file{};
    FILE_BASIC_INFO times{};
    ::GetFileInformationByHandle(native(handle), &file);
    ::GetFileInformationByHandleEx(native(handle), FileBasicInfo, &times, sizeof times);
    return {{file.dwVolumeSerialNumber, (std::uint64_t{file.nFileIndexHigh} << 32) | file.nFileIndexLow},
            times.ChangeTime.QuadPart};
}

File::Lock lock(int handle) {
    // A lock keeps others from reading its range, so it goes on a byte that no file reaches.
    OVERLAPPED position{};
    position.OffsetHigh = 1U << 30;
    if (::LockFileEx(native(handle), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &position))
        return File::Lock::Taken;
    return ::GetLastError() == ERROR_LOCK_VIOLATION ? File::Lock::Lost : File::Lock::Unsupported;
}

file_type typeOf(int handle) {
    BY_HANDLE_FILE_INFORMATION status{};
    if (::GetFileType(native(handle)) != FILE_TYPE_DISK || !::GetFileInformationByHandle(native(handle), &status))
        return file_type::unknown;
    return (status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? file_type::directory : file_type::regular;
}

std::uint64_t sizeOf(int handle) {
    LARGE_INTEGER size{};
    return ::GetFileSizeEx(native(handle), &size) ? static_cast<std::uint64_t>(size.QuadPart) : 0;
}

template <typename Call, typename Byte>
std::optional<std::size_t> transfer(Call call, int handle, std::uint64_t offset, std::span<Byte> bytes) {
    OVERLAPPED position{};
    position.Offset = static_cast<DWORD>(offset);
    position.OffsetHigh = static_cast<DWORD>(offset >> 32);
    const auto wanted = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 1 << 30));
    DWORD count = 0;
    if (!call(native(handle), bytes.data(), wanted, &count, &position) && ::GetLastError() != ERROR_HANDLE_EOF)
        return std::nullopt;
    return count;
}

std::optional<std::size_t> readSome(int handle, std::uint64_t offset, std::span<std::byte> bytes) {
    return transfer(::ReadFile, handle, offset, bytes);
}

std::optional<std::size_t> writeSome(int handle, std::uint64_t offset, std::span<const std::byte> bytes) {
    return transfer(::WriteFile, handle, offset, bytes);
}

bool flush(int handle) {
    return ::FlushFileBuffers(native(handle)) != 0;
}

#else

std::error_code lastError() {
    return {errno, std::generic_category()};
}

int openExisting(const std::filesystem::path& path) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int openNew(const std::filesystem::path& path) {
    return ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

int openWritable(const std::filesystem::path& path) {
    return ::open(path.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK);
}

Status statusOf(int handle) {
    struct stat status{};
    ::fstat(handle, &status);
#ifdef __APPLE__
    const timespec changed = status.st_ctimespec;
#else
    const timespec changed = status.st_ctim;
#endif
    return {{status.st_dev, status.st_ino}, (changed.tv_sec * 1'000'000'000) + changed.tv_nsec};
}

File::Lock lock(int handle) {
    if (::flock(handle, LOCK_EX | LOCK_NB) == 0)
        return File::Lock::Taken;
    return errno == EWOULDBLOCK ? File::Lock::Lost : File::Lock::Unsupported;
}

file_type typeOf(int handle) {
    struct stat status{};
    if (::fstat(handle, &status) == 0 && S_ISREG(status.st_mode))
        return file_type::regular;
    return S_ISDIR(status.st_mode) ? file_type::directory : file_type::unknown;
}

std::uint64_t sizeOf(int handle) {
    struct stat status{};
    return ::fstat(handle, &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
}

template <typename Call, typename Byte>
std::optional<std::size_t> transfer(Call call, int handle, std::uint64_t offset, std::span<Byte> bytes) {
    const std::size_t wanted = std::min<std::size_t>(bytes.size(), 1 << 30); // macOS refuses 2 GiB.
    while (true) {
        if (const ssize_t count = call(handle, bytes.data(), wanted, static_cast<off_t>(offset)); count >= 0)
            return count;
        if (errno != EINTR)
            return std::nullopt;
    }
}

std::optional<std::size_t> readSome(int handle, std::uint64_t offset, std::span<std::byte> bytes) {
    return transfer(::pread, handle, offset, bytes);
}

std::optional<std::size_t> writeSome(int handle, std::uint64_t offset, std::span<const std::byte> bytes) {
    return transfer(::pwrite, handle, offset, bytes);
}

bool flush(int handle) {
#ifdef __APPLE__
    // There, fsync leaves the data in the drive's cache. Not every file system can do better.
    if (::fcntl(handle, F_FULLFSYNC) == 0)
        return true;
#endif
    return ::fsync(handle) == 0;
}

#endif

Failure systemFailure(std::string_view verb, const std::filesystem::path& path) {
    const std::error_code error = lastError();
    return fail("cannot {} {}: {}", verb, path.string(), error.message());
}

} // namespace

Result<File> File::openToRead(const std::filesystem::path& path) {
    const int handle = openExisting(path);
    if (handle < 0)
        return systemFailure("open", path);
    File file(path, handle);
    if (const file_type type = typeOf(handle); type != file_type::regular)
        return fail("{} is {}", path.string(),
                    type == file_type::directory ? "a folder, not a file" : "not a regular file");
    return file;
}

Result<File> File::create(const std::filesystem::path& path) {
    const int handle = openNew(path);
    if (handle < 0)
        return systemFailure("write in", path.parent_path());
    return File(path, handle);
}

Result<File> File::openToWrite(const std::filesystem::path& path) {
    const int handle = openWritable(path);
    if (handle < 0)
        return systemFailure("write", path);
    return File(path, handle);
}

File::~File() {
    if (m_handle >= 0)
        ::close(m_handle);
}

std::uint64_t File::size() const {
    return sizeOf(m_handle);
}

std::string File::stamp() const {
    const Status status = statusOf(m_handle);
    return formatted("{} {} {}", status.identity.second, size(), status.changed);
}

Result<> File::read(std::uint64_t offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const std::optional<std::size_t> count = readSome(m_handle, offset, bytes);
        if (!count)
            return systemFailure("read", m_path);
        if (*count == 0)
            return fail("{} ends too early", m_path.string());
        offset += *count;
        bytes = bytes.subspan(*count);
    }
    return {};
}

Result<> File::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
        const std::optional<std::size_t> count = writeSome(m_handle, offset, bytes);
        if (!count)
            return systemFailure("write in", m_path.parent_path());
        offset += *count;
        bytes = bytes.subspan(*count);
    }
    return {};
}

void File::startFlushing([[maybe_unused]] std::uint64_t offset, [[maybe_unused]] std::uint64_t size) const {
#ifdef __linux__
    ::sync_file_range(m_handle, static_cast<off_t>(offset), static_cast<off_t>(size), SYNC_FILE_RANGE_WRITE);
#endif
}

Result<> File::sync() const {
    if (!flush(m_handle))
        return systemFailure("write in", m_path.parent_path());
    return {};
}

File::Lock File::tryLock() const {
    const Lock result = lock(m_handle);
    if (result != Lock::Taken)
        return result;
    // Whoever held it before may have removed it.
    const Result<File> named = openToRead(m_path);
    return named && statusOf(named->m_handle).identity == statusOf(m_handle).identity ? Lock::Taken : Lock::Lost;
}

Result<std::string> readWholeFile(const std::filesystem::path& path) {
    HS_ASSIGN(const File file, File::openToRead(path));
    std::string bytes(file.size(), '\0');
    HS_TRY(file.read(0, std::as_writable_bytes(std::span(bytes))));
    return bytes;
}

void syncFolder(const std::filesystem::path& folder) {
    if (const int handle = openExisting(folder); handle >= 0) {
        flush(handle);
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
