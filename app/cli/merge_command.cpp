#include "app/cli/command.h"
#include "app/cli/profile_report.h"
#include "core/base/file.h"
#include "core/base/saved_json.h"
#include "core/inputs/sample_folders.h"
#include "core/interchange/file_kinds.h"
#include "core/pipeline/staged_folder.h"

namespace halfscope::cli {
namespace {

namespace fs = std::filesystem;

using Paths = std::vector<fs::path>;

Result<Profile> mergeFiles(const Paths& paths, const fs::path& output) {
    HS_ASSIGN(Profile merged, loadProfile(paths.front()));
    for (auto path = paths.begin() + 1; path != paths.end(); ++path) {
        if (std::any_of(paths.begin(), path, [&](const fs::path& earlier) { return isSameFile(earlier, *path); }))
            return fail("{} is named twice, which would count its samples twice", path->string());
        HS_ASSIGN(const Profile profile, loadProfile(*path));
        HS_TRY(within("cannot merge " + path->string(), mergeProfile(merged, profile)));
    }
    // Without the model at hand, its files cannot be told from others.
    if (std::error_code ignored;
        fs::exists(output, ignored) && fs::file_size(output, ignored) > 0 && kindOf(output) != FileKind::Profile)
        return fail("{} exists and is no profile, so it is not overwritten; choose another name", output.string());
    return merged;
}

Result<Report> save(const Profile& merged, const fs::path& output, Console& console) {
    console.warn(merged.notices);
    HS_TRY(saveProfile(merged, output));
    return reportOn(merged, output);
}

/// The profiles of one model have the same name in each folder.
Result<Report> mergeFolders(const Paths& folders, const fs::path& output, Console& console) {
    std::map<fs::path, Paths> byName;
    for (const fs::path& folder : folders) {
        HS_ASSIGN(const Paths entries, entriesOf(folder));
        for (const fs::path& path : entries)
            if (kindOf(path) == FileKind::Profile && !path.filename().string().starts_with('.'))
                byName[path.filename()].push_back(path);
    }
    if (byName.empty())
        return fail("{} holds no profile", folders.front().string());
    std::map<fs::path, Profile> merged;
    for (const auto& [name, paths] : byName) {
        HS_ASSIGN(merged[output / name], mergeFiles(paths, output / name));
    }
    Report all = emptyPipelineReport();
    for (const auto& [path, profile] : merged) {
        HS_TRY(makeParentsOf(path));
        HS_ASSIGN(const Report report, save(profile, path, console));
        addToPipelineReport(all, path.stem().string(), report);
    }
    return all;
}

class MergeCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        flags.addFiles("PROFILE", m_profiles, "The profiles, or the folders of a pipeline's profiles").required();
        flags.addFile("-o,--output", m_output, "The profile to write; for a pipeline, a folder").required();
    }

    Result<> run(Console& console) override {
        HS_ASSIGN(const Report report, merge(console));
        console.result(report.json, report.text);
        return {};
    }

private:
    Result<Report> merge(Console& console) const {
        if (std::error_code ignored; fs::is_directory(m_profiles.front(), ignored))
            return mergeFolders(m_profiles, m_output, console);
        HS_ASSIGN(const Profile merged, mergeFiles(m_profiles, m_output));
        return save(merged, m_output, console);
    }

    Paths m_profiles;
    fs::path m_output;
};

} // namespace

CommandPtr makeMergeCommand() {
    return std::make_unique<MergeCommand>();
}

} // namespace halfscope::cli
