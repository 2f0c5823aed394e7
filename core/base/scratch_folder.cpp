#include "core/base/scratch_folder.h"

#include "core/base/paths.h"

#include <random>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

#ifdef _WIN32
constexpr const char* temporaryVariable = "TMP";
#else
constexpr const char* temporaryVariable = "TMPDIR";
#endif

Result<ScratchPtr> makeScratchIn(const fs::path& parent, std::string_view prefix) {
    std::error_code error;
    std::random_device random;
    const fs::path path = parent / formatted("{}{:08x}{:08x}", prefix, random(), random());
    if (!fs::create_directory(path, error))
        return fail("cannot make a temporary folder in {}: {}; set {} to a folder with room", parent.string(),
                    error.message(), temporaryVariable);
    fs::permissions(path, fs::perms::owner_all, error);
    return std::make_shared<ScratchFolder>(path);
}

} // namespace

Result<ScratchPtr> ScratchFolder::create() {
    std::error_code error;
    const fs::path parent = fs::temp_directory_path(error);
    if (error)
        return fail("cannot make a temporary folder: {}; set {} to a folder with room", error.message(),
                    temporaryVariable);
    return makeScratchIn(parent, "halfscope-");
}

Result<ScratchPtr> ScratchFolder::createOnDriveOf(const fs::path& file) {
    std::error_code error;
    const fs::path usual = fs::temp_directory_path(error);
    if (error || resolved(usual).root_name() == file.root_name())
        return create();
    return makeScratchIn(file.parent_path(), ".halfscope-");
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}

} // namespace halfscope
