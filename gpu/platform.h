// What running a model needs of the operating system.
#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <vector>

namespace halfscope {

/// A shared library. It is never closed: the threads and static objects of those that we load outlive their use.
class Library {
public:
    enum class Scope : std::uint8_t { Own, SharedWithLater };

    static Result<Library> open(const std::filesystem::path& path, Scope scope = Scope::Own);

    /// What `open` takes for a library that comes with Halfscope.
    static std::filesystem::path shipped(std::string_view fileName);

    /// Null if it has no such function.
    template <typename Function>
    [[nodiscard]] Function* find(const char* name) const {
        return reinterpret_cast<Function*>(findSymbol(name));
    }

    /// The file that was loaded, found from one of the functions that it exports.
    [[nodiscard]] std::filesystem::path fileOf(const char* function) const;

    /// "libNAME.so", "libNAME.dylib" or "NAME.dll".
    static std::string fileName(std::string_view name);

private:
    explicit Library(void* handle) : m_handle(handle) {}
    [[nodiscard]] void* findSymbol(const char* name) const;

    void* m_handle;
};

std::filesystem::path programFolder();

/// What stands between the folders in PATH.
#ifdef _WIN32
inline constexpr char pathListSeparator = ';';
#else
inline constexpr char pathListSeparator = ':';
#endif

/// For the libraries that are loaded from now on.
void setEnvironment(const char* name, const char* value);

/// Discards what is written to standard error while it lives. Graphics drivers chatter there as they start, which would
/// break `--progress json`.
class MutedErrors {
public:
    MutedErrors();
    MutedErrors(const MutedErrors&) = delete;
    MutedErrors(MutedErrors&&) = delete;
    MutedErrors& operator=(const MutedErrors&) = delete;
    MutedErrors& operator=(MutedErrors&&) = delete;
    ~MutedErrors();

private:
    int m_saved;
};

/// The parts of some files that the process has mapped. The runtime maps weights and never writes to them, so
/// their pages can be handed back to the file cache; the whole model need then never be resident. Linux only.
class MappedPages {
public:
    explicit MappedPages(const std::vector<std::filesystem::path>& files);

    void release() const;

private:
    std::vector<std::pair<std::uintptr_t, std::uintptr_t>> m_ranges;
};

} // namespace halfscope
