#include "core/model/data_file.h"

#include "core/base/paths.h"
#include "core/base/text.h"

#include <algorithm>
#include <vector>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

/// The cache keeps REPOSITORY/snapshots/REVISION/NAME as a link into the blobs of the repository or of the whole cache.
void addBlobFolders(const fs::path& modelFolder, std::vector<fs::path>& folders) {
    for (fs::path folder = modelFolder; folder.has_relative_path(); folder = folder.parent_path()) {
        if (folder.filename() != "snapshots")
            continue;
        folders.push_back(folder.parent_path() / "blobs");
        folders.push_back(folder.parent_path().parent_path() / "blobs");
    }
}

bool leavesFolder(std::string location) {
    // A model is judged alike on every system, so Windows' forms count too.
    std::ranges::replace(location, '\\', '/');
    const bool hasDrive = location.size() > 2 && location[1] == ':' && location[2] == '/';
    const fs::path normal = fs::path(location).lexically_normal();
    return hasDrive || location.starts_with('/') || (!normal.empty() && *normal.begin() == "..");
}

} // namespace

Result<DataFile> DataFile::at(const fs::path& path) {
    HS_ASSIGN(const File file, File::openToRead(path));
    return DataFile{resolved(path), file.size(), modifiedTimeOf(path)};
}

bool DataFile::hasChanged() const {
    std::error_code ignored;
    return fs::file_size(path, ignored) != size || modifiedTimeOf(path) != modified;
}

Result<File> DataFile::open() const {
    HS_ASSIGN(File file, File::openToRead(path));
    if (hasChanged())
        return fail("{} has changed since the model was opened; open the model again", path.string());
    return file;
}

Result<DataFile> findDataFile(const fs::path& modelPath, const std::string& location) {
    const std::string shown = printable(location);
    if (location.empty() || location.find('\0') != std::string::npos)
        return fail("an external tensor has no valid location");
    if (leavesFolder(location))
        return fail("data location '{}' is refused, because it is outside the model's folder", shown);

    // When the model is a link, its data may lie beside the link or beside the link's target.
    const std::vector<fs::path> homes{resolved(modelPath.parent_path()), resolved(modelPath).parent_path()};
    std::vector<fs::path> inReach = homes;
    addBlobFolders(homes.front(), inReach);
    for (const fs::path& home : homes) {
        std::error_code ignored;
        const fs::path path = withoutLinks(home / location).value_or(fs::path());
        if (!fs::exists(path, ignored))
            continue;
        if (std::ranges::none_of(inReach, [&](const fs::path& folder) { return isWithin(path, folder); }))
            return fail("data file '{}' is refused, because it links outside the model's folder", shown);
        return DataFile::at(path);
    }
    return fail("data file '{}' is missing from {}", shown, homes.front().string());
}

} // namespace halfscope
