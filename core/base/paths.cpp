#include "core/base/paths.h"

#ifdef _WIN32
#include <windows.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>
#include <vector>
#endif

namespace halfscope {

namespace fs = std::filesystem;

#ifdef _WIN32

namespace {

using OwnedHandle = std::unique_ptr<void, decltype(&::CloseHandle)>;

/// Null if there is no such file or folder. It asks for no access, so no other program's use of it is in the way.
OwnedHandle openToAsk(const fs::path& path, DWORD flags = 0) {
    const HANDLE handle = ::CreateFileW(path.c_str(), 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                        nullptr, OPEN_EXISTING, flags | FILE_FLAG_BACKUP_SEMANTICS, nullptr);
    return {handle == INVALID_HANDLE_VALUE ? nullptr : handle, ::CloseHandle};
}

bool isOnNetwork(const fs::path& path) {
    const std::wstring& text = path.native();
    return text.size() > 2 && text.find_first_not_of(LR"(\/)") == 2;
}

/// Virus scanners and indexers hold a new file for a moment.
template <typename Attempt>
DWORD repeatWhile(DWORD busy, const Attempt& attempt) {
    constexpr int mostTries = 30;
    DWORD error = attempt();
    for (int tries = 1; error == busy && tries < mostTries; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        error = attempt();
    }
    return error;
}

std::error_code codeOf(DWORD error) {
    return {static_cast<int>(error), std::system_category()};
}

DWORD move(const fs::path& from, const fs::path& to) {
    return ::MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) ? ERROR_SUCCESS : ::GetLastError();
}

/// An open file cannot be replaced, but most programs, ours among them, let it be renamed and removed.
DWORD moveAsideAndReplace(const fs::path& from, const fs::path& to) {
    const fs::path aside = formatted("{}.earlier-{:08x}", to.string(), std::random_device{}());
    if (const DWORD error = move(to, aside); error != ERROR_SUCCESS)
        return error;
    const DWORD error = move(from, to);
    if (error == ERROR_SUCCESS)
        ::DeleteFileW(aside.c_str());
    else
        move(aside, to);
    return error;
}

} // namespace

fs::path absolutePath(const fs::path& path) {
    std::wstring whole(::GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
    whole.resize(::GetFullPathNameW(path.c_str(), static_cast<DWORD>(whole.size()), whole.data(), nullptr));
    return whole;
}

fs::path pathFrom(const fs::path& folder, const fs::path& path) {
    return absolutePath(isOnNetwork(path) ? path : folder / path);
}

std::string wayTo(const fs::path& path, const fs::path& folder) {
    std::string way = (driveOf(path) == driveOf(folder) ? path.lexically_proximate(folder) : path).string();
    std::ranges::replace(way, '\\', '/');
    return way;
}

fs::path driveOf(const fs::path& path) {
    if (!isOnNetwork(path))
        return path.root_name();
    const std::wstring& text = path.native();
    const std::size_t afterServer = text.find_first_of(LR"(\/)", 2);
    return text.substr(0, text.find_first_of(LR"(\/)", std::min(afterServer, text.size()) + 1));
}

std::optional<fs::path> withoutLinks(const fs::path& absolute) {
    const fs::path normal = absolutePath(absolute);
    const OwnedHandle file = openToAsk(normal);
    if (!file)
        return normal.has_relative_path() && normal != driveOf(normal)
                   ? resolved(normal.parent_path()) / normal.filename()
                   : normal;
    std::wstring name(32768, L'\0');
    name.resize(::GetFinalPathNameByHandleW(file.get(), name.data(), static_cast<DWORD>(name.size()), 0));
    if (name.starts_with(LR"(\\?\UNC\)"))
        return name.replace(0, 8, LR"(\\)");
    // Some virtual drives give no name.
    return name.starts_with(LR"(\\?\)") ? fs::path(name.substr(4)) : normal;
}

bool isLink(const fs::path& path) {
    const OwnedHandle file = openToAsk(path, FILE_FLAG_OPEN_REPARSE_POINT);
    FILE_ATTRIBUTE_TAG_INFO info{};
    return file && ::GetFileInformationByHandleEx(file.get(), FileAttributeTagInfo, &info, sizeof info) &&
           (info.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && IsReparseTagNameSurrogate(info.ReparseTag);
}

fs::file_time_type modifiedTimeOf(const fs::path& path) {
    const OwnedHandle file = openToAsk(path);
    FILE_BASIC_INFO times{};
    if (!file || !::GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times))
        return fs::file_time_type::min();
    using Ticks = std::chrono::duration<std::int64_t, std::ratio<1, 10'000'000>>;
    constexpr std::chrono::sys_days start = std::chrono::year(1601) / 1 / 1;
    return std::chrono::file_clock::from_sys(start + Ticks(times.LastWriteTime.QuadPart));
}

Result<> renameOver(const fs::path& from, const fs::path& to) {
    const DWORD error = repeatWhile(ERROR_SHARING_VIOLATION, [&] {
        const DWORD moved = move(from, to);
        return moved == ERROR_ACCESS_DENIED && openToAsk(to) ? moveAsideAndReplace(from, to) : moved;
    });
    if (error == ERROR_SHARING_VIOLATION)
        return fail("cannot replace {}: another program has it open. Close it there, or name another file",
                    to.string());
    if (error != ERROR_SUCCESS)
        return fail("cannot write {}: {}", to.string(), codeOf(error).message());
    return {};
}

std::error_code renameFolder(const fs::path& from, const fs::path& to) {
    // Windows refuses while any file below the folder is open.
    return codeOf(repeatWhile(ERROR_ACCESS_DENIED, [&] { return move(from, to); }));
}

std::error_code removeTree(const fs::path& path) {
    const DWORD attributes = ::GetFileAttributesW(path.c_str());
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return {};
    if ((attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) {
        if ((attributes & FILE_ATTRIBUTE_READONLY) != 0)
            ::SetFileAttributesW(path.c_str(), attributes & ~FILE_ATTRIBUTE_READONLY);
        return codeOf(::DeleteFileW(path.c_str()) ? ERROR_SUCCESS : ::GetLastError());
    }
    // What stays behind makes the folder's own removal fail.
    if (std::error_code ignored; !isLink(path))
        for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(path, ignored), {}))
            std::ignore = removeTree(entry);
    return codeOf(::RemoveDirectoryW(path.c_str()) ? ERROR_SUCCESS : ::GetLastError());
}

#else

fs::path absolutePath(const fs::path& path) {
    std::error_code ignored;
    return fs::absolute(path, ignored);
}

fs::path pathFrom(const fs::path& folder, const fs::path& path) {
    return (folder / path).lexically_normal();
}

std::string wayTo(const fs::path& path, const fs::path& folder) {
    return path.lexically_proximate(folder).string();
}

fs::path driveOf(const fs::path& /*path*/) {
    return {};
}

std::optional<fs::path> withoutLinks(const fs::path& absolute) {
    std::error_code error;
    const fs::path whole = fs::weakly_canonical(absolute, error);
    return error ? std::nullopt : std::optional(whole);
}

bool isLink(const fs::path& path) {
    std::error_code ignored;
    return fs::is_symlink(path, ignored);
}

fs::file_time_type modifiedTimeOf(const fs::path& path) {
    std::error_code ignored;
    return fs::last_write_time(path, ignored);
}

Result<> renameOver(const fs::path& from, const fs::path& to) {
    std::error_code error;
    fs::rename(from, to, error);
    return error ? fail("cannot write {}: {}", to.string(), error.message()) : Result<>();
}

std::error_code renameFolder(const fs::path& from, const fs::path& to) {
    std::error_code error;
    fs::rename(from, to, error);
    return error;
}

std::error_code removeTree(const fs::path& path) {
    std::error_code error;
    fs::remove_all(path, error);
    return error;
}

#endif

fs::path resolved(const fs::path& path) {
    const fs::path absolute = absolutePath(path);
    const fs::path whole = withoutLinks(absolute).value_or(absolute);
    return whole.has_filename() ? whole : whole.parent_path();
}

} // namespace halfscope
