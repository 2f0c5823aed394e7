#include "core/export/export_model.h"

#include "core/base/json_fwd.h"
#include "core/base/text.h"
#include "core/export/model_writer.h"
#include "core/export/write_weights.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/rewrite/model_copy.h"

namespace halfscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view releaseKey = "halfscope.onnxruntime_release";
constexpr std::string_view targetKey = "halfscope.target";
/// Before it, Cast names its type in another way.
constexpr int oldestOpset = 6;

void recordBlocks(const Plan& plan, ModelCopy& copy) {
    std::vector<std::string> outputs;
    for (const NodeId id : plan.model().nodes.ids()) {
        const auto& names = copy.node(id).output();
        const auto first = std::ranges::find_if_not(names, &std::string::empty);
        const bool staysBlocked = plan.subject->wasBlocked[id] &&
                                  (plan.options.format == Format::Fp32 || plan.nodes[id].precision == Precision::Full);
        if ((plan.nodes[id].isBlocked() || staysBlocked) && first != names.end())
            outputs.push_back(*first);
    }
    setMetadata(copy.proto(), Subject::blocksKey, outputs.empty() ? "" : textsToJson(outputs));
}

void annotatePins(const Plan& plan, ModelCopy& copy) {
    if (plan.options.pins.rules.empty())
        return;
    for (const NodeId id : plan.model().nodes.ids())
        if (const Device device = plan.pins.deviceOf(id); device != Device::Automatic)
            setMetadata(copy.node(id), layerAnnotationKey, std::string(annotationOf(device)));
        else if (annotatedDevice(plan.model().nodes[id]))
            setMetadata(copy.node(id), layerAnnotationKey, "");
    setMetadata(copy.proto(), layerSettingKey, std::string(plan.target->gpu().pinSetting));
}

void declare(const Plan& plan, ModelCopy& copy) {
    onnx::ModelProto& proto = copy.proto();
    ModelWriter::sign(proto, plan.model());
    setMetadata(proto, releaseKey, std::string(plan.target->release.name));
    setMetadata(proto, targetKey, std::string(plan.target->key));
    recordBlocks(plan, copy);
    annotatePins(plan, copy);
    // A model of only ai.onnx.ml operators does not import the domain that Cast is in.
    if (const int opset = plan.support->opset(); opset > 0 || plan.totals.addedCasts > 0)
        requireOpset(proto, "", opset > 0 ? opset : firstBfloat16Opset);
}

Result<> requireExportable(const Model& model) {
    HS_TRY(requireComplete(model));
    const auto opsets = opsetsOf(model.file->proto());
    if (const auto opset = opsets.find(""); opset != opsets.end() && opset->second < oldestOpset)
        return fail("the model uses opset {}; raise it to {} or later with onnx's version converter first",
                    opset->second, oldestOpset);
    return {};
}

} // namespace

const Target& plannedTargetOf(const Model& exported) {
    const std::string* key = findMetadata(exported.file->proto(), targetKey);
    const std::string* release = findMetadata(exported.file->proto(), releaseKey);
    return Target::named(key ? *key : "", release ? *release : "");
}

Result<Exported> exportModel(PlanPtr plan, RangeTable ranges, const fs::path& target, const JobContext& job) {
    const SubjectPtr subject = plan->subject;
    const Model& model = *subject->model;
    HS_TRY(requireExportable(model));
    HS_ASSIGN(ModelWriter writer, ModelWriter::create(target, model, job));
    const std::size_t blockedAtFirst = plan->totals.blockedNodes;

    // Weights are measured as they are written, since a pass of its own would nearly double the reading.
    while (true) {
        ModelCopy copy(model);
        const NarrowedTensors narrowed = applyPlan(*plan, copy);
        HS_ASSIGN(WrittenWeights weights, writeWeights(copy.proto(), narrowed, plan->half->element, model.file->store(),
                                                       writer.dataPath(), job));
        for (const auto& [value, range] : weights.ranges)
            if (auto& known = ranges.tensors[value];
                model.values[value].constant && (!known || (known->shapes.empty() && known->range != range)))
                known = TensorProfile{range};
        HS_ASSIGN(const PlanPtr informed, makePlan(subject, ranges, plan->options, plan->inherited));
        const PlanPtr written = std::exchange(plan, informed);
        if (!std::ranges::equal(written->values, plan->values) ||
            !std::ranges::equal(written->nodes, plan->nodes, {}, &NodePlan::precision, &NodePlan::precision))
            continue;

        job.report("Saving");
        declare(*plan, copy);
        HS_ASSIGN(std::vector<fs::path> files, writer.commit(copy.proto(), weights.dataFile, job));
        std::vector<std::string> warnings = plan->warnings;
        if (plan->totals.blockedNodes > blockedAtFirst)
            warnings.push_back(formatted("some weights do not fit {}, which blocked {} more", plan->half->name,
                                         countOf(plan->totals.blockedNodes - blockedAtFirst, "node")));
        return Exported{plan, std::move(ranges), std::move(files), std::move(warnings)};
    }
}

} // namespace halfscope
