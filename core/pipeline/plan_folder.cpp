#include "core/pipeline/plan_folder.h"

#include "core/base/text.h"
#include "core/convert/payoff.h"
#include "core/model/model_file.h"
#include "core/pipeline/member_plans.h"
#include "core/pipeline/outcome.h"

namespace halfscope {

Result<PlannedFolder> planFolder(const Pipeline& pipeline, std::span<const ConversionPtr> conversions,
                                 const JobContext& job) {
    const std::vector<ModelPtr> models = sourcesOf(conversions);
    std::vector<bool> isProfiled;
    for (const ConversionPtr& conversion : conversions)
        isProfiled.push_back(!conversion->project.profile.empty());
    const bool convertsAll = std::ranges::count(isProfiled, true) == 0;

    PlannedFolder planned;
    std::vector<ConversionPtr> converted;
    std::vector<ModelPtr> copies;
    for (std::size_t index = 0; index < models.size(); ++index) {
        if (convertsAll || isProfiled[index]) {
            planned.deliveries.push_back({.kind = Delivery::Kind::Converted, .source = models[index]});
            converted.push_back(conversions[index]);
            continue;
        }
        const ModelOutcome passed = passOver(pipeline, models, isProfiled, index);
        planned.deliveries.push_back(passed.delivery);
        planned.warnings.push_back(
            formatted("{} has no profile, so it is {}", printable(passed.name), passed.standing()));
        if (passed.delivery.kind == Delivery::Kind::Copied)
            copies.push_back(models[index]);
    }

    HS_ASSIGN(converted, agreeOnEnds(converted, copies, job));
    for (auto next = converted.begin(); Delivery& delivery : planned.deliveries) {
        if (delivery.kind != Delivery::Kind::Converted)
            continue;
        const Conversion& conversion = **next++;
        delivery.plan = conversion.plan;
        delivery.ranges = conversion.result->ranges;
        std::ranges::copy(rewriteWarnings(conversion), std::back_inserter(planned.warnings));
        std::ranges::copy(runtimeWarnings(conversion), std::back_inserter(planned.warnings));
        for (const std::string& warning : speedWarnings(*delivery.plan, *delivery.ranges))
            planned.warnings.push_back(
                formatted("{}: {}", printable(delivery.source->file->path().filename().string()), warning));
    }
    return planned;
}

} // namespace halfscope
