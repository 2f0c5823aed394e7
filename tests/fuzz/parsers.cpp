#include "tests/fuzz/parsers.h"

#include "core/base/scratch_folder.h"
#include "core/convert/conversion.h"
#include "core/convert/project.h"
#include "core/cost/copy_causes.h"
#include "core/export/export_model.h"
#include "core/hierarchy/outline.h"
#include "core/inputs/numpy_files.h"
#include "core/inputs/sample_source.h"
#include "core/interchange/block_list_file.h"
#include "core/interchange/placement_file.h"
#include "core/interchange/range_reports.h"
#include "core/interchange/runtime_log.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/rewrite/fusion/registry.h"
#include "tests/fixtures.h"

#include <fstream>

namespace halfscope::test {
namespace {

namespace fs = std::filesystem;

const ScratchFolder& scratch() {
    static const ScratchPtr folder = must(ScratchFolder::create());
    return *folder;
}

fs::path saved(std::string_view bytes, std::string_view name = "input") {
    const fs::path path = scratch() / name;
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

/// The model that the other files are read for.
const SubjectPtr& known() {
    static const SubjectPtr subject = must(loadSubject(testData("format-1/model.onnx")));
    return subject;
}

bool plans(const RangeTable& ranges, const PlanOptions& options) {
    return makePlan(known(), ranges, options).map([](const PlanPtr& plan) { predictPlacement(*plan); }).has_value();
}

bool readModel(std::string_view bytes) {
    const Result<SubjectPtr> subject = loadSubject(saved(bytes));
    if (!subject)
        return false;
    const Model& model = *(*subject)->model;
    makeOutline(model, (*subject)->scopes, {});
    const Source source{*subject, std::make_shared<RangeTable>(constantRanges(model))};
    Project project;
    project.options.format = bytes.size() % 4 == 0 ? Format::Bf16 : Format::Fp16;
    std::ignore = convert(source, project, nullptr); // The window does this for a broken graph too.
    project.fusion.rules = allFusionRules();
    const ConversionPtr fused = convert(source, project, nullptr).value_or(nullptr);
    // A few bytes can describe a huge weight that a fusion would fill in.
    const bool isSmall = fused && fused->result->model->file->store().totalBytes() < 1 << 20;
    return isSmall && exportModel(fused->plan, *fused->result->ranges, scratch() / "export").has_value();
}

bool readSamples(std::string_view bytes) {
    const char* name = bytes.starts_with("PK")     ? "x.npz"
                       : bytes.starts_with('\x93') ? "x.npy"
                       : bytes.starts_with('[')    ? "x.json"
                                                   : "x.pb";
    const Result<SampleSource> source = samplesFromFiles(known()->model, {saved(bytes, name)});
    return source && source->count > 0 && source->get(0).has_value();
}

bool readProfile(std::string_view bytes) {
    Result<Profile> profile = loadProfile(saved(bytes));
    if (!profile || !mergeProfile(*profile, Profile(*profile)))
        return false;
    const Result<RangeTable> ranges = profiledRanges(*known()->model, *profile);
    return ranges && plans(*ranges, {});
}

/// A project is a block list with more beside it.
bool readBlockList(std::string_view bytes) {
    const fs::path path = saved(bytes);
    const RangeTable ranges = constantRanges(*known()->model);
    if (const Result<Project> project = loadProject(path))
        return plans(ranges, project->options);
    const Result<LoadedBlockList> list = loadBlockList(path, *known()->model, known()->scopes);
    return list && plans(ranges, {.blockList = list->rules});
}

bool readPlacement(std::string_view bytes) {
    const Result<LoadedPins> loaded = loadPins(saved(bytes), *known()->model, known()->scopes);
    return loaded && plans(constantRanges(*known()->model), {.pins = loaded->pins});
}

bool readLog(std::string_view bytes) {
    return loadMeasurement(*known()->model, Target::named({}, {}), saved(bytes)).has_value();
}

} // namespace

bool exerciseParser(std::string_view parser, std::string_view bytes) {
    static const std::map<std::string_view, bool (*)(std::string_view)> parsers{
        {"model", readModel},          {"samples", readSamples},     {"profile", readProfile},
        {"block-list", readBlockList}, {"placement", readPlacement}, {"log", readLog}};
    return parsers.at(parser)(bytes);
}

} // namespace halfscope::test
