#pragma once

#include "core/base/result.h"

#include <onnxruntime_c_api.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace halfscope {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// A stock ONNX Runtime, opened at run time so that users can profile with the build that they deploy.
class Runtime {
public:
    /// ONNX Runtime 1.17 is the first to lend its threads to a custom operator.
    static constexpr std::uint32_t minimumApi = 17;

    /// `path` is the library, or a folder that holds it. If it is empty, the one that ships with Halfscope is used.
    static Result<Runtime> open(const std::filesystem::path& path);

    /// The library that open() would load.
    static Result<std::filesystem::path> locate(const std::filesystem::path& path);

    [[nodiscard]] const OrtApi& api() const { return *m_api; }
    [[nodiscard]] const std::string& version() const { return m_version; }

    /// 32 for 1.32.0, which is also the newest version of the API that it has.
    [[nodiscard]] int minorVersion() const;

    [[nodiscard]] OrtEnv* environment() const { return m_environment.get(); }
    /// Gets the errors that the runtime logs, and all lines of a session whose settings ask for that. Empty to drop
    /// them.
    void setLogReader(std::function<void(std::string_view line)> reader) const { *m_logReader = std::move(reader); }

    /// Takes over the status that an API call returned.
    Result<> check(OrtStatus* status) const;

    /// Calls `create` with the address for a new object, and owns the object.
    template <typename T, typename Release, typename Create>
    Result<Owned<T>> make(Release release, Create create) const {
        T* object = nullptr;
        HS_TRY(check(create(&object)));
        return Owned<T>(object, release);
    }

private:
    Runtime(const OrtApi& api, std::string version) : m_api(&api), m_version(std::move(version)) {}

    const OrtApi* m_api;
    std::string m_version;
    using LogReader = std::function<void(std::string_view)>;
    std::shared_ptr<LogReader> m_logReader = std::make_shared<LogReader>();
    std::shared_ptr<OrtEnv> m_environment;
};

} // namespace halfscope
