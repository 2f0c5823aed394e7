#include "core/inputs/sample_folders.h"

#include "core/base/file.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/base/text_file.h"

#include <re2/re2.h>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

EntryKind kindByContent(const fs::path& path) {
    constexpr std::uint64_t enough = 4096;
    const std::string start = readText(path, enough).value_or("");
    if (start.starts_with("\x93NUMPY"))
        return EntryKind::Npy;
    if (start.starts_with("PK\3\4") && start.find(".npy") != std::string::npos)
        return EntryKind::Npz;
    if (RE2::PartialMatch(start, R"("format"\s*:\s*"halfscope-)"))
        return EntryKind::Familiar;
    const bool isJson = lowerCase(path.extension().string()) == ".json";
    if (isJson && RE2::PartialMatch(start, R"re("polygraphy_class"|"(array|tensor)"\s*:\s*")re"))
        return EntryKind::Polygraphy;
    return EntryKind::Unknown;
}

} // namespace

EntryKind entryKindOf(const fs::path& path) {
    const std::string name = path.filename().string();
    const std::string extension = lowerCase(path.extension().string());
    const bool isHidden = name.starts_with('.');
    if (std::error_code ignored; fs::is_directory(path, ignored))
        return isHidden ? EntryKind::Unknown : EntryKind::Folder;
    if (name.starts_with("._")) // macOS leaves one beside each file that it copies.
        return EntryKind::Familiar;
    if (extension == ".npz")
        return EntryKind::Npz;
    if (extension == ".npy")
        return EntryKind::Npy;
    if (extension == ".pb") // ONNX's tests keep the expected outputs beside the inputs.
        return name.starts_with("output") ? EntryKind::Familiar : EntryKind::Tensor;
    if (isHidden || extension == ".onnx" || extension == ".data" || extension == ".onnx_data")
        return EntryKind::Familiar;
    return kindByContent(path);
}

Result<std::vector<fs::path>> entriesOf(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::end(entry); entry.increment(error))
        entries.push_back(entry->path());
    if (error)
        return fail("cannot read the folder {}: {}", folder.string(), error.message());
    std::ranges::sort(entries, {}, [](const fs::path& path) {
        const std::string stem = path.stem().string();
        return std::tuple(stem.substr(0, stem.find_last_not_of("0123456789") + 1), stem.size(), path);
    });
    return entries;
}

bool holdsAnySample(const fs::path& path) {
    const EntryKind kind = entryKindOf(path);
    if (kind != EntryKind::Folder)
        return kind != EntryKind::Familiar && kind != EntryKind::Unknown;
    // A link may lead round in a circle, so it is taken to hold some.
    return isLink(path) || std::ranges::any_of(entriesOf(path).value_or(std::vector<fs::path>()), holdsAnySample);
}

} // namespace halfscope
