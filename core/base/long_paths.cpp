#include "core/base/long_paths.h"

#ifdef _WIN32

#pragma GCC diagnostic ignored "-Warray-bounds" // GCC takes NtCurrentTeb() for a read through a null pointer.

#include <dirent.h>
#include <windows.h>
#include <winternl.h>

#include <cerrno>
#include <filesystem>
#include <memory>
#include <utility>

namespace {

struct Listing {
    HANDLE search = INVALID_HANDLE_VALUE;
    WIN32_FIND_DATAW found{};
    bool isFoundUnread = true;
    _wdirent entry{};
};

int errnoOf(DWORD error) {
    return std::system_category().default_error_condition(static_cast<int>(error)).value();
}

} // namespace

// std::filesystem lists folders through these three, and MinGW's own cut a path at 260 characters. Ours take their
// place, since the C++ library is linked into the program.

extern "C" _WDIR* _wopendir(const wchar_t* folder) {
    auto listing = std::make_unique<Listing>();
    if (*folder == L'\0') {
        errno = ENOENT;
        return nullptr;
    }
    listing->search = ::FindFirstFileW((std::filesystem::path(folder) / L"*").c_str(), &listing->found);
    if (listing->search != INVALID_HANDLE_VALUE)
        return reinterpret_cast<_WDIR*>(listing.release());
    errno = errnoOf(::GetLastError());
    return nullptr;
}

extern "C" _wdirent* _wreaddir(_WDIR* folder) {
    auto& listing = *reinterpret_cast<Listing*>(folder);
    if (!std::exchange(listing.isFoundUnread, false) && !::FindNextFileW(listing.search, &listing.found)) {
        if (const DWORD error = ::GetLastError(); error != ERROR_NO_MORE_FILES)
            errno = errnoOf(error);
        return nullptr;
    }
    ::wcscpy_s(listing.entry.d_name, listing.found.cFileName);
    return &listing.entry;
}

extern "C" int _wclosedir(_WDIR* folder) {
    const std::unique_ptr<Listing> listing(reinterpret_cast<Listing*>(folder));
    return ::FindClose(listing->search) ? 0 : -1;
}

void halfscope::allowLongPaths() {
    // The manifest asks for long paths, but Windows grants that only where an administrator has switched them on. It
    // then sets this bit, IsLongPathAwareProcess. The bit is not documented; Go's runtime sets it in the same way.
    constexpr BYTE isLongPathAware = 0x80;
    ::NtCurrentTeb()->ProcessEnvironmentBlock->Reserved2[0] |= isLongPathAware;
}

#else

void halfscope::allowLongPaths() {}

#endif
