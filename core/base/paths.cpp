#include "core/base/paths.h"

#ifdef _WIN32
#include <windows.h>

#include <random>
#include <thread>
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

std::optional<fs::path> withoutLinks(const fs::path& absolute) {
    const fs::path normal = absolute.lexically_normal();
    const OwnedHandle file = openToAsk(normal);
    if (!file)
        return normal.has_relative_path() ? resolved(normal.parent_path()) / normal.filename() : normal;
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
    // Virus scanners and indexers hold a file for a moment.
    constexpr int mostTries = 20;
    DWORD error = ERROR_SUCCESS;
    for (int tries = 0; tries < mostTries; ++tries) {
        error = move(from, to);
        if (error == ERROR_ACCESS_DENIED && openToAsk(to))
            error = moveAsideAndReplace(from, to);
        if (error != ERROR_SHARING_VIOLATION)
            break;
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    if (error == ERROR_SHARING_VIOLATION)
        return fail("cannot replace {}: another program has it open. Close it there, or name another file",
                    to.string());
    if (error != ERROR_SUCCESS)
        return fail("cannot write {}: {}", to.string(), std::system_category().message(static_cast<int>(error)));
    return {};
}

#else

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

#endif

fs::path resolved(const fs::path& path) {
    std::error_code ignored;
    const fs::path absolute = fs::absolute(path, ignored);
    const fs::path whole = withoutLinks(absolute).value_or(absolute);
    return whole.has_filename() ? whole : whole.parent_path();
}

} // namespace halfscope
