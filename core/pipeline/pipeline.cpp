#include "core/pipeline/pipeline.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/inputs/sample_folders.h"
#include "core/load/load_model.h"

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

/// Its name without what says how it was quantized or optimized.
std::string plainStemOf(const fs::path& model) {
    static const RE2 variant(
        R"((?i)([-_.](quant(ized)?|q?u?int[48]\w*|q[48](f16)?|bnb4|b?fp?16|opt(imized)?|o[1-4]))+$)");
    std::string stem = model.stem().string();
    RE2::Replace(&stem, variant, "");
    return stem;
}

bool isPartOfMerged(std::string part, const std::string& merged) {
    RE2::Replace(&part, "_with_past", "");
    return part + "_merged" == merged;
}

} // namespace

Result<std::vector<fs::path>> visibleFilesIn(const fs::path& folder) {
    std::vector<fs::path> files;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink, error);
         !error && entry != fs::end(entry); entry.increment(error)) {
        if (entry->path().filename().string().starts_with('.'))
            entry.disable_recursion_pending();
        if (std::error_code ignored; entry->is_regular_file(ignored))
            files.push_back(entry->path());
    }
    if (error)
        return fail("cannot read the folder {}: {}", folder.string(), error.message());
    std::ranges::sort(files);
    return files;
}

Result<Pipeline> Pipeline::open(const fs::path& root) {
    if (std::error_code ignored; !fs::is_directory(root, ignored))
        return Pipeline{.root = root, .members = {{.name = root.stem().string(), .path = root}}};
    Pipeline pipeline{.root = root, .isFolder = true};
    HS_ASSIGN(std::vector<fs::path> models, visibleFilesIn(root));
    std::erase_if(models, [](const fs::path& file) {
        return lowerCase(file.extension().string()) != ".onnx" || file.filename().string().starts_with('.');
    });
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

bool areAlternatives(const fs::path& first, const fs::path& second) {
    const std::string one = plainStemOf(first);
    const std::string other = plainStemOf(second);
    return first.parent_path() == second.parent_path() &&
           (one == other || isPartOfMerged(one, other) || isPartOfMerged(other, one));
}

} // namespace halfscope
