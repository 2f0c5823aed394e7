#pragma once

#include "core/base/saved_json.h"
#include "core/ranges/profile.h"

namespace halfscope::cli {

struct Report {
    Json json;
    std::string text;
};

/// The keys that say what ran.
Json runToJson(const Profile& profile);
/// On a profile that was written to `path`.
Report reportOn(const Profile& profile, const std::filesystem::path& path);

Report emptyPipelineReport();
void addToPipelineReport(Report& all, const std::string& name, const Report& ofModel);

} // namespace halfscope::cli
