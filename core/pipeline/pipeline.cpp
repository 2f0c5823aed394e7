#include "core/pipeline/pipeline.h"

#include "core/base/file.h"
#include "core/inputs/sample_folders.h"
#include "core/interchange/file_kinds.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"

#include <re2/re2.h>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

std::string memberName(const fs::path& model, const fs::path& root, const std::vector<fs::path>& all) {
    const fs::path plain = model.lexically_relative(root).replace_extension();
    const bool isTaken = std::ranges::count(all, model.parent_path().concat(".onnx")) > 0;
    const bool goesByFolder = plain.filename() == "model" && plain.has_parent_path() && !isTaken;
    return (goesByFolder ? plain.parent_path() : plain).generic_string();
}

Result<> requireOnlyCaptures(const fs::path& root, const std::vector<Capture>& captures) {
    for (const fs::path& path : entriesOf(root).value_or(std::vector{root}))
        if (std::ranges::count(captures, path, &Capture::folder) == 0 && holdsAnySample(path))
            return fail("the model is a folder, and {} is not what capture_inputs.py recorded for one of its models. "
                        "Name an .onnx file, or move those samples into their model's capture",
                        path.string());
    return {};
}

std::string firstWordOf(const fs::path& model) {
    const std::string stem = model.stem().string();
    return stem.substr(0, stem.find_first_of("_-."));
}

std::string_view firstOutputOf(const Model& model) {
    const std::vector<ValueId>& outputs = model.graphs[mainGraph].outputs;
    return outputs.empty() ? std::string_view() : model.values[outputs.front()].name;
}

} // namespace

Result<Pipeline> Pipeline::open(const fs::path& root) {
    if (std::error_code ignored; !fs::is_directory(root, ignored))
        return Pipeline{.root = root, .members = {{.name = root.stem().string(), .path = root}}};
    Pipeline pipeline{.root = root, .isFolder = true};
    const std::vector<fs::path> models = modelsIn(root);
    if (models.empty())
        return fail("the folder {} holds no .onnx file; 'optimum-cli export onnx' makes those from PyTorch's",
                    root.string());
    for (const fs::path& model : models)
        pipeline.members.push_back({.name = memberName(model, root, models), .path = model});
    return pipeline;
}

Result<std::vector<ModelPtr>> Pipeline::loadModels(const JobContext& job) const {
    std::vector<ModelPtr> models;
    for (const Member& member : members) {
        HS_ASSIGN(models.emplace_back(), loadModel(member.path, job));
    }
    return models;
}

fs::path Pipeline::placeOf(const fs::path& file, const fs::path& output) const {
    return isFolder ? output / file.lexically_relative(root) : output;
}

Result<MatchedCaptures> matchCaptures(const Pipeline& pipeline, std::span<const fs::path> roots) {
    std::vector<fs::path> models;
    std::ranges::transform(pipeline.members, std::back_inserter(models), &Member::path);
    MatchedCaptures matched;
    for (const fs::path& root : roots) {
        HS_ASSIGN(const std::vector<Capture> captures, capturesIn(root));
        HS_TRY(requireOnlyCaptures(root, captures));
        for (const Capture& capture : captures) {
            const fs::path model = recordedModel(capture, models);
            (model.empty() ? matched.unmatched : matched.byModel[model]).push_back(capture);
        }
    }
    return matched;
}

bool areAlternatives(const Model& first, const Model& second) {
    const fs::path& firstPath = first.file->path();
    const fs::path& secondPath = second.file->path();
    const auto isOneOf = [&](const char* word) {
        return firstPath.stem().string().find(word) != std::string::npos ||
               secondPath.stem().string().find(word) != std::string::npos;
    };
    const auto extends = [](const fs::path& longer, const fs::path& shorter) {
        return RE2::FullMatch(longer.stem().string(), RE2::QuoteMeta(shorter.stem().string()) + "[-_.][^0-9].*");
    };
    const bool isVariant =
        isOneOf("_merged") || isOneOf("_with_past") || extends(firstPath, secondPath) || extends(secondPath, firstPath);
    return isVariant && firstPath.parent_path() == secondPath.parent_path() &&
           firstWordOf(firstPath) == firstWordOf(secondPath) && firstOutputOf(first) == firstOutputOf(second);
}

} // namespace halfscope
