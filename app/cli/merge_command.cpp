#include "app/cli/command.h"
#include "app/cli/profile_report.h"
#include "core/base/file.h"
#include "core/base/saved_json.h"
#include "core/interchange/file_kinds.h"

namespace halfscope::cli {
namespace {

namespace fs = std::filesystem;

class MergeCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        flags.addFiles("PROFILE", m_profiles, "The profiles").required();
        flags.addFile("-o,--output", m_output, "The profile to write").required();
    }

    Result<> run(Console& console) override {
        HS_ASSIGN(Profile merged, loadProfile(m_profiles.front()));
        for (auto path = m_profiles.begin() + 1; path != m_profiles.end(); ++path) {
            if (std::any_of(m_profiles.begin(), path,
                            [&](const fs::path& earlier) { return isSameFile(earlier, *path); }))
                return fail("{} is named twice, which would count its samples twice", path->string());
            HS_ASSIGN(const Profile profile, loadProfile(*path));
            HS_TRY(within("cannot merge " + path->string(), mergeProfile(merged, profile)));
        }
        // Without the model at hand, its files cannot be told from others.
        if (std::error_code ignored; fs::exists(m_output, ignored) && fs::file_size(m_output, ignored) > 0 &&
                                     kindOf(m_output) != FileKind::Profile)
            return fail("{} exists and is no profile, so it is not overwritten; choose another name",
                        m_output.string());
        console.warn(merged.notices);
        HS_TRY(saveProfile(merged, m_output));
        const Report report = reportOn(merged, m_output);
        console.result(report.json, report.text);
        return {};
    }

private:
    std::vector<fs::path> m_profiles;
    fs::path m_output;
};

} // namespace

CommandPtr makeMergeCommand() {
    return std::make_unique<MergeCommand>();
}

} // namespace halfscope::cli
