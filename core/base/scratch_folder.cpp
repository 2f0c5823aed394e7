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

} // namespace

Result<ScratchPtr> ScratchFolder::create() {
    std::error_code error;
    std::random_device random;
    const fs::path path = fs::temp_directory_path(error) / formatted("halfscope-{:08x}{:08x}", random(), random());
    if (error || !fs::create_directory(path, error))
        return fail("cannot make a temporary folder: {}; set {} to a folder with room", error.message(),
                    temporaryVariable);
    fs::permissions(path, fs::perms::owner_all, error);
    return std::make_shared<ScratchFolder>(path);
}

ScratchFolder::~ScratchFolder() {
    std::ignore = removeTree(m_path);
}

} // namespace halfscope
