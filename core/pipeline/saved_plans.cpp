#include "core/pipeline/saved_plans.h"

#include "core/pipeline/staged_folder.h"

namespace halfscope {

std::filesystem::path projectPathOf(const std::filesystem::path& folder, const std::string& memberName) {
    return folder / (memberName + Project::extension);
}

Result<> saveJudgedPlans(Outcome& outcome, const std::filesystem::path& folder) {
    for (ModelOutcome& model : outcome.models) {
        if (model.delivery.kind != Delivery::Kind::Converted)
            continue;
        model.projectFile = projectPathOf(folder, model.name);
        model.project.profile = std::filesystem::path(model.projectFile).replace_extension(".profile");
        HS_TRY(makeParentsOf(model.projectFile));
        HS_TRY(saveProfile(model.profile, model.project.profile));
        HS_TRY(saveProject(model.project, model.projectFile));
    }
    return {};
}

} // namespace halfscope
