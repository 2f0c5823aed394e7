#include "core/base/scratch_folder.h"

#include <random>

namespace halfscope {

Result<ScratchPtr> ScratchFolder::create() {
    namespace fs = std::filesystem;
    std::error_code error;
    std::random_device random;
    const fs::path path = fs::temp_directory_path(error) / formatted("halfscope-{:08x}{:08x}", random(), random());
    if (error || !fs::create_directory(path, error))
        return fail("cannot make a temporary folder: {}; set TMPDIR to a folder with room", error.message());
    fs::permissions(path, fs::perms::owner_all, error);
    return std::make_shared<ScratchFolder>(path);
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}

} // namespace halfscope
