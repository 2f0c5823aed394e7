#include "core/export/export_model.h"

#include "core/base/json_fwd.h"
#include "core/base/text.h"
#include "core/export/export_claim.h"
#include "core/export/write_weights.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/rewrite/model_copy.h"

namespace halfscope {
namespace {

namespace fs = std::filesystem;

/// Marks an export as ours, and so its data file as ours to remove when the export is replaced.
constexpr std::string_view sourceKey = "halfscope.source_fingerprint";
constexpr std::string_view releaseKey = "halfscope.onnxruntime_release";
constexpr std::string_view targetKey = "halfscope.target";
/// Before it, Cast names its type in another way.
constexpr int oldestOpset = 6;

fs::path freeDataPath(const fs::path& target) {
    std::error_code ignored;
    fs::path path = target.string() + ".data";
    for (int number = 2; fs::exists(fs::symlink_status(path, ignored)); ++number)
        path = formatted("{}.{}.data", target.string(), number);
    return path;
}

/// The data files of an earlier export at `target`, unless `source` needs them.
std::vector<fs::path> dataOfReplacedExport(const fs::path& target, const ModelFile& source) {
    std::error_code ignored;
    const auto replaced = ModelFile::read(target);
    if (!replaced || fs::is_symlink(target, ignored) || !findMetadata((*replaced)->proto(), sourceKey))
        return {};
    std::vector<fs::path> paths;
    const std::string ownPrefix = fs::weakly_canonical(target, ignored).string() + ".";
    for (const DataFile* file : (*replaced)->store().files())
        if (file->path.string().starts_with(ownPrefix) && source.refuseAsOutput(file->path))
            paths.push_back(file->path);
    return paths;
}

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
    if (!findMetadata(proto, sourceKey))
        setMetadata(proto, sourceKey, plan.model().fingerprint);
    setMetadata(proto, releaseKey, std::string(plan.target->release.name));
    setMetadata(proto, targetKey, std::string(plan.target->key));
    recordBlocks(plan, copy);
    annotatePins(plan, copy);
    // A model of only ai.onnx.ml operators does not import the domain that Cast is in.
    if (const int opset = plan.support->opset(); opset > 0 || plan.totals.addedCasts > 0)
        requireOpset(proto, "", opset > 0 ? opset : firstBfloat16Opset);
}

Result<> requireExportable(const Model& model, const fs::path& target) {
    HS_TRY(requireComplete(model));
    const auto opsets = opsetsOf(model.file->proto());
    if (const auto opset = opsets.find(""); opset != opsets.end() && opset->second < oldestOpset)
        return fail("the model uses opset {}; raise it to {} or later with onnx's version converter first",
                    opset->second, oldestOpset);
    return model.file->refuseAsOutput(target);
}

/// Renaming the model is the one step that makes the export count.
Result<std::vector<fs::path>> commit(const ExportClaim& claim, StagedFile& modelFile,
                                     std::optional<StagedFile>& dataFile, const fs::path& target,
                                     const fs::path& dataPath, const ModelFile& source) {
    const std::vector<fs::path> obsolete = dataOfReplacedExport(target, source);
    const fs::path& staged = modelFile.file().path();
    std::vector<ExportClaim::Leftover> leftovers;
    if (dataFile)
        leftovers.push_back({.model = {staged, staged}, .data = {dataFile->file().path(), dataPath}});
    for (const fs::path& path : obsolete)
        leftovers.push_back({.model = {staged, target}, .data = {path, path}});
    HS_TRY(claim.record(leftovers));

    std::error_code ignored;
    if (dataFile && fs::exists(fs::symlink_status(dataPath, ignored)))
        return fail("another program wrote {} during the export; export again", dataPath.string());
    if (dataFile)
        HS_TRY(dataFile->commit());
    if (const auto committed = modelFile.commit(); !committed) {
        if (dataFile)
            fs::remove(dataPath, ignored);
        return Failure(committed.error());
    }
    for (const fs::path& path : obsolete)
        fs::remove(path, ignored);
    return dataFile ? std::vector{target, dataPath} : std::vector{target};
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
    HS_TRY(requireExportable(model, target));
    HS_ASSIGN(StagedFile modelFile, StagedFile::create(target));
    HS_ASSIGN(const ExportClaim claim, ExportClaim::take(target, *model.file, job));
    const fs::path dataPath = freeDataPath(target);
    const std::size_t blockedAtFirst = plan->totals.blockedNodes;

    // Weights are measured as they are written, since a pass of its own would nearly double the reading.
    while (true) {
        ModelCopy copy(model);
        const NarrowedTensors narrowed = applyPlan(*plan, copy);
        HS_ASSIGN(WrittenWeights weights,
                  writeWeights(copy.proto(), narrowed, plan->half->element, model.file->store(), dataPath, job));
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
        const std::string bytes = copy.proto().SerializeAsString();
        if (bytes.empty())
            return fail("the converted graph is larger than the 2 GiB that an ONNX file can hold");
        HS_TRY(modelFile.file().write(0, std::as_bytes(std::span(bytes))));
        HS_TRY(job.checkpoint());
        HS_ASSIGN(std::vector<fs::path> files,
                  commit(claim, modelFile, weights.dataFile, target, dataPath, *model.file));
        std::vector<std::string> warnings = plan->warnings;
        if (plan->totals.blockedNodes > blockedAtFirst)
            warnings.push_back(formatted("some weights do not fit {}, which blocked {} more", plan->half->name,
                                         countOf(plan->totals.blockedNodes - blockedAtFirst, "node")));
        return Exported{plan, std::move(ranges), std::move(files), std::move(warnings)};
    }
}

} // namespace halfscope
