#include "gpu/job/trials.h"

#include "core/export/export_model.h"
#include "core/load/load_model.h"

namespace halfscope {

Result<ModelPtr> exportForTrial(const PlanPtr& plan, const RangeTable& ranges, const ScratchFolder& folder,
                                const JobContext& job) {
    // Otherwise the disk would hold two for a while.
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path(), ignored))
        std::filesystem::remove(entry.path(), ignored);
    HS_TRY(exportModel(plan, ranges, folder / "trial.onnx", job));
    return loadModel(folder / "trial.onnx", job);
}

Result<Tuning> tuneOn(const Engine& engine, const Conversion& start, const SampleSource& samples,
                      const TuningGoal& goal, const MeasureRules& measures, const JobContext& job) {
    const Stage& stage = *start.result;
    HS_ASSIGN(const WorkPtr work, countWork(*stage.model, *stage.ranges, {}));
    HS_ASSIGN(const ScratchPtr folder, ScratchFolder::create());
    // The errors must be those of the nodes that the plan has, so a fused model is compared with itself in float32.
    HS_ASSIGN(const Verifier verifier, Verifier::create(stage.model, samples, engine, job));

    const Verifier::Terms terms{
        .target = *start.plan->target, .measures = measures, .isHopeless = [&](const Verdict& verdict) {
            return goal.errorOf(verdict) > goal.maxError;
        }};
    Verdict last;
    const auto tryPlan = [&](const PlanPtr& plan, const JobContext& trialJob) -> Result<Verdict> {
        HS_ASSIGN(const ModelPtr converted, exportForTrial(plan, *stage.ranges, *folder, trialJob));
        HS_ASSIGN(last, verifier.judge(*converted, terms, trialJob));
        return last;
    };
    HS_ASSIGN(const Tuned tuned, tune(start.plan, *stage.ranges, *work, goal, tryPlan, job));
    return Tuning{tuned, last};
}

} // namespace halfscope
