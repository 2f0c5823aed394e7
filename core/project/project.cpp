#include "core/project/project.h"

#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/precision/block_list_file.h"

namespace halfscope {
namespace {

namespace fs = std::filesystem;

constexpr SavedFormat format{"halfscope-project", "project", 1};

/// With its links resolved, so that ".." means the same to us as to the system.
fs::path folderOf(const fs::path& path) {
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(path, ignored).parent_path(), ignored);
}

} // namespace

Result<> saveProject(const Project& project, const fs::path& path) {
    // The file's own name is not resolved: a model in the Hugging Face cache finds its data only through its link.
    const auto relative = [&](const fs::path& file) {
        return (folderOf(file) / file.filename()).lexically_proximate(folderOf(path)).generic_string();
    };
    Json json = format.header();
    json["model"] = {{"path", relative(project.model)}, {"fingerprint", project.fingerprint}};
    json["profile"] = project.profile.empty() ? Json() : Json(relative(project.profile));
    json["threshold"] = project.options.threshold;
    json["io"] = project.options.convertsInterface ? "convert" : "keep";
    writeRules(project.options.blockList, json);
    return writeWholeFile(path, dumpJson(json, 2) + "\n");
}

Result<Project> loadProject(const fs::path& path) {
    const auto resolve = [&](const Json& name) {
        return name.is_null() ? fs::path() : (folderOf(path) / name.get<std::string>()).lexically_normal();
    };
    HS_ASSIGN(const std::string text, readWholeFile(path));
    return within("cannot read " + path.string(), format.read(text, [&](const Json& json) -> Result<Project> {
        const PlanOptions options{readRules(json), json.at("threshold"), json.at("io") == "convert"};
        HS_TRY(checkThreshold(options.threshold));
        return Project{resolve(json.at("model").at("path")), json.at("model").at("fingerprint"),
                       resolve(json.at("profile")), options};
    }));
}

} // namespace halfscope
