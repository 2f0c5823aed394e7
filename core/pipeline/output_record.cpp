#include "core/pipeline/output_record.h"

#include "core/base/digest.h"
#include "core/base/paths.h"
#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/base/text_file.h"

namespace halfscope {
namespace {

namespace fs = std::filesystem;

constexpr SavedFormat outputFormat{"halfscope-output", "record of an output", 1};

using Marks = std::map<std::string, std::string>;

/// Its size, and a digest of its start. That is all of a config or a graph, and enough of a file of weights.
Result<std::string> markOf(const fs::path& path) {
    constexpr std::uint64_t mostBytes = std::uint64_t{16} << 20;
    HS_ASSIGN(const File file, File::openToRead(path));
    std::string start(std::min(file.size(), mostBytes), '\0');
    HS_TRY(file.read(0, std::as_writable_bytes(std::span(start))));
    return formatted("{} {}", file.size(), digestOf(start));
}

Result<Marks> readMarks(const fs::path& path) {
    if (std::error_code ignored; !fs::exists(path, ignored))
        return Marks();
    HS_ASSIGN(const std::string text, readText(path));
    return within("cannot read " + path.string(), outputFormat.read(text, [](const Json& json) -> Result<Marks> {
        return json.at("files").get<Marks>();
    }));
}

/// Finder and Explorer write these into any folder that they show.
bool isFileManagersNote(const fs::path& file) {
    return file.filename() == ".DS_Store" || file.filename() == "desktop.ini" || file.filename() == "Thumbs.db";
}

} // namespace

Result<> recordOutput(const fs::path& folder, std::span<const fs::path> files) {
    Marks marks;
    for (const fs::path& file : files) {
        HS_ASSIGN(marks[printable(file.lexically_relative(folder).generic_string())], markOf(file));
    }
    Json json = outputFormat.header();
    json["files"] = marks;
    return writeWholeFile(folder / outputRecordName, dumpJson(json, 2) + "\n");
}

Result<std::vector<fs::path>> usersFilesIn(const fs::path& folder) {
    HS_ASSIGN(const Marks marks, readMarks(folder / outputRecordName));
    std::vector<fs::path> files;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error); !error && entry != fs::end(entry);
         entry.increment(error)) {
        const fs::path name = entry->path().lexically_relative(folder);
        if (isLink(entry->path()))
            entry.disable_recursion_pending();
        else if (std::error_code ignored;
                 entry->is_directory(ignored) || name == outputRecordName || isFileManagersNote(name))
            continue;
        const auto mark = marks.find(printable(name.generic_string()));
        if (mark == marks.end() || markOf(entry->path()) != mark->second)
            files.push_back(name);
    }
    if (error)
        return fail("cannot read {}: {}", folder.string(), error.message());
    return files;
}

} // namespace halfscope
