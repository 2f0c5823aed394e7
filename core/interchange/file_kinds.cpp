#include "core/interchange/file_kinds.h"

#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/convert/project.h"
#include "core/interchange/placement_file.h"
#include "core/interchange/runtime_log.h"

#include <algorithm>
#include <array>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

/// A pipeline keeps its models one level down. The limits keep a dropped home folder from taking minutes.
constexpr int deepestSearch = 3;
constexpr int mostEntriesSeen = 20'000;

std::vector<fs::path> filesIn(const fs::path& folder, std::string_view extension, int depth) {
    std::vector<fs::path> found;
    std::error_code error;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
    for (int seen = 0; !error && entry != fs::end(entry) && seen < mostEntriesSeen; entry.increment(error), ++seen) {
        const bool isHidden = entry->path().filename().string().starts_with('.');
        if (isHidden || entry.depth() >= depth)
            entry.disable_recursion_pending();
        if (!isHidden && lowerCase(entry->path().extension().string()) == extension)
            found.push_back(entry->path());
    }
    std::ranges::sort(found);
    return found;
}

bool holdsSamples(const fs::path& folder) {
    return std::ranges::any_of(std::array{".npz", ".npy", ".pb"},
                               [&](const char* extension) { return !filesIn(folder, extension, 1).empty(); });
}

FileKind kindOfFolder(const fs::path& folder) {
    if (!filesIn(folder, ".onnx", 1).empty())
        return FileKind::ModelFolder;
    if (holdsSamples(folder))
        return FileKind::Samples;
    std::error_code ignored;
    const bool holdsMedia =
        std::ranges::any_of(fs::directory_iterator(folder, ignored), isMediaFile, &fs::directory_entry::path);
    return holdsMedia && modelsIn(folder).empty() ? FileKind::Media : FileKind::ModelFolder;
}

} // namespace

FileKind kindOf(const fs::path& path) {
    if (std::error_code ignored; fs::is_directory(path, ignored))
        return kindOfFolder(path);
    if (isMediaFile(path))
        return FileKind::Media;
    const std::string extension = lowerCase(path.extension().string());
    const std::string start = readText(path, 512).value_or("");
    const bool isJson = trimmed(start).starts_with('{');
    const bool holdsArray =
        start.find("\"array\"") != std::string::npos || start.find("\"tensor\"") != std::string::npos;
    const bool isPolygraphy = extension == ".json" && holdsArray && start.find("\"format\"") == std::string::npos;
    if (extension == ".npz" || extension == ".npy" || extension == ".pb" || isPolygraphy)
        return FileKind::Samples;
    if (isJson && start.find("\"halfscope-profile\"") != std::string::npos)
        return FileKind::Profile;
    if (extension == Project::extension || extension == ".profile")
        return extension == ".profile" ? FileKind::Profile : FileKind::Project;
    if (isJson && looksLikePlacement(start))
        return FileKind::Pins;
    if (extension != ".onnx" && looksLikeMeasurement(start))
        return FileKind::Measurement;
    return std::ranges::count(std::array{".txt", ".json", ".py", ".sh", ".log"}, extension) > 0 ? FileKind::Rules
                                                                                                : FileKind::Model;
}

std::vector<fs::path> modelsIn(const fs::path& folder) {
    return filesIn(folder, ".onnx", deepestSearch);
}

} // namespace halfscope
