#include "core/pipeline/write_pipeline.h"

#include "core/interchange/file_kinds.h"
#include "core/model/model_file.h"
#include "core/pipeline/staged_folder.h"

namespace halfscope {
namespace {

namespace fs = std::filesystem;

/// Absolute, with no link in it and no slash at its end.
fs::path resolved(const fs::path& path) {
    std::error_code ignored;
    const fs::path whole = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
    return whole.has_filename() ? whole : whole.parent_path();
}

Result<> copyFile(const fs::path& from, const fs::path& to) {
    HS_TRY(makeParentsOf(to));
    if (std::error_code error; !fs::copy_file(from, to, error))
        return fail("cannot copy {}: {}", from.string(), error.message());
    return {};
}

/// Those that no copied model needs, of the files that hold the members.
std::set<fs::path> replacedFiles(std::span<const Delivery> deliveries) {
    std::set<fs::path> replaced;
    for (const Delivery& delivery : deliveries)
        for (const DataFile* file : delivery.source->file->store().files())
            replaced.insert(resolved(file->path));
    for (const Delivery& delivery : deliveries)
        if (delivery.kind == Delivery::Kind::Copied)
            for (const DataFile* file : delivery.source->file->store().files())
                replaced.erase(resolved(file->path));
    return replaced;
}

/// The models of ours in an earlier output, and their data.
std::set<fs::path> exportedFilesIn(const fs::path& folder) {
    std::set<fs::path> files;
    for (const fs::path& path : modelsIn(folder))
        if (const auto model = ModelFile::read(path); model && isOurExport(**model))
            for (const DataFile* file : (*model)->store().files())
                files.insert(file->path);
    return files;
}

Result<> keepAdditions(const fs::path& earlier, const fs::path& staged) {
    const std::set<fs::path> exported = exportedFilesIn(earlier);
    std::error_code error;
    for (fs::recursive_directory_iterator entry(earlier, error); !error && entry != fs::end(entry);
         entry.increment(error)) {
        const fs::path place = staged / entry->path().lexically_relative(earlier);
        std::error_code problem;
        const bool isFolder = fs::is_directory(entry->symlink_status(problem));
        if (isFolder || exported.contains(entry->path()) || fs::exists(fs::symlink_status(place, problem)))
            continue;
        HS_TRY(makeParentsOf(place));
        fs::copy(entry->path(), place, fs::copy_options::copy_symlinks, problem);
        if (problem)
            return fail("cannot keep {}: {}", entry->path().string(), problem.message());
    }
    return error ? fail("cannot read {}: {}", earlier.string(), error.message()) : Result<>();
}

Result<WrittenPipeline> exportMembers(const Pipeline& pipeline, std::span<const Delivery> deliveries,
                                      const fs::path& output, const JobContext& job) {
    WrittenPipeline written{.exports = std::vector<std::optional<Exported>>(deliveries.size())};
    for (std::size_t index = 0; index < deliveries.size(); ++index) {
        const Delivery& delivery = deliveries[index];
        if (delivery.kind != Delivery::Kind::Converted)
            continue;
        const fs::path place = pipeline.placeOf(pipeline.members[index].path, output);
        HS_TRY(makeParentsOf(place));
        HS_ASSIGN(const Exported exported, exportModel(delivery.plan, *delivery.ranges, place, job));
        std::ranges::copy(exported.files, std::back_inserter(written.files));
        written.exports[index] = exported;
    }
    return written;
}

Result<> checkWritable(const fs::path& output) {
    std::error_code ignored;
    fs::path folder = output.parent_path();
    while (!fs::exists(folder, ignored) && folder.has_relative_path())
        folder = folder.parent_path();
    HS_TRY(StagedFile::create(workFilePath(folder, 0, ".trial")));
    return {};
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

Result<> checkPipelineOutput(const Pipeline& pipeline, const fs::path& output) {
    std::error_code ignored;
    const fs::path target = resolved(output);
    if (!pipeline.isFolder) {
        if (fs::is_directory(target, ignored) || !output.has_filename())
            return fail("'{}' is a folder; name a file to write", output.string());
        HS_ASSIGN(const auto model, ModelFile::read(pipeline.root));
        HS_TRY(model->refuseAsOutput(output));
        return checkWritable(target);
    }
    const fs::path source = resolved(pipeline.root);
    if (isWithin(target, source) || isWithin(source, target))
        return fail("the output {} and the source {} overlap; name a folder beside the source", output.string(),
                    pipeline.root.string());
    if (!fs::exists(target, ignored))
        return checkWritable(target);
    if (!fs::is_directory(target, ignored))
        return fail("{} is a file, and the output of a folder is a folder", output.string());
    const std::set<fs::path> exported = exportedFilesIn(target);
    const bool isEarlierOutput = std::ranges::any_of(pipeline.members, [&](const Member& member) {
        return exported.contains(pipeline.placeOf(member.path, target));
    });
    if (!isEarlierOutput && !fs::is_empty(target, ignored))
        return fail("the folder {} is not empty, and is no earlier export of this pipeline, so it is not replaced; "
                    "choose another name",
                    output.string());
    return checkWritable(target);
}

Result<WrittenPipeline> writePipeline(const Pipeline& pipeline, std::span<const Delivery> deliveries,
                                      const fs::path& output, const JobContext& job) {
    HS_TRY(checkPipelineOutput(pipeline, output));
    if (!pipeline.isFolder)
        return exportMembers(pipeline, deliveries, output, job);

    const fs::path target = resolved(output);
    HS_ASSIGN(const auto staged, StagedFolder::create(target));
    const std::set<fs::path> replaced = replacedFiles(deliveries);
    HS_ASSIGN(const std::vector<fs::path> sources, visibleFilesIn(pipeline.root));
    std::vector<fs::path> copies;
    for (const fs::path& file : sources) {
        HS_TRY(job.checkpoint());
        if (!replaced.contains(resolved(file)))
            HS_TRY(copyFile(file, copies.emplace_back(pipeline.placeOf(file, staged->path()))));
    }
    HS_ASSIGN(WrittenPipeline written, exportMembers(pipeline, deliveries, staged->path(), job));
    std::ranges::copy(copies, std::back_inserter(written.files));
    if (std::error_code ignored; fs::exists(target, ignored))
        HS_TRY(keepAdditions(target, staged->path()));
    HS_TRY(job.checkpoint());
    HS_TRY(staged->commit());

    const auto relocate = [&](fs::path& file) { file = output / file.lexically_relative(staged->path()); };
    std::ranges::for_each(written.files, relocate);
    for (std::optional<Exported>& exported : written.exports)
        if (exported)
            std::ranges::for_each(exported->files, relocate);
    return written;
}

} // namespace halfscope
