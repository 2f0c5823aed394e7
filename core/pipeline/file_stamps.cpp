#include "core/pipeline/file_stamps.h"

#include "core/base/file.h"
#include "core/base/paths.h"
#include "core/pipeline/pipeline.h"

namespace halfscope {

std::string stampsOf(const std::vector<std::filesystem::path>& paths) {
    std::string stamps;
    for (const std::filesystem::path& path : paths) {
        const auto time = modifiedTimeOf(path).time_since_epoch().count();
        const Result<File> file = File::openToRead(path);
        stamps += formatted("{} {} {}\n", path.string(), static_cast<std::int64_t>(time), file ? file->stamp() : "");
    }
    return stamps;
}

std::string FileWatch::read() const {
    std::string stamps;
    for (const std::filesystem::path& path : m_paths)
        stamps += stampsOf(visibleFilesIn(path).value_or(std::vector{path}));
    return stamps;
}

} // namespace halfscope
