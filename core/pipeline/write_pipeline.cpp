#include "core/pipeline/write_pipeline.h"

#include "core/base/paths.h"
#include "core/model/model_file.h"
#include "core/pipeline/output_record.h"
#include "core/pipeline/staged_folder.h"

namespace halfscope {
namespace {

namespace fs = std::filesystem;

#ifdef _WIN32
constexpr bool canCopyLinks = false; // Making one takes rights that few users have.
#else
constexpr bool canCopyLinks = true;
#endif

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

Failure wouldReplace(const fs::path& file) {
    return fail("{} was changed or added by you, and the export would replace it; move it away, or choose another "
                "output",
                file.string());
}

Result<> keepUsersFiles(const fs::path& earlier, const fs::path& staged) {
    HS_ASSIGN(const std::vector<fs::path> names, usersFilesIn(earlier));
    for (const fs::path& name : names) {
        std::error_code error;
        if (fs::exists(staged / name, error))
            return wouldReplace(earlier / name);
        HS_TRY(makeParentsOf(staged / name));
        fs::copy(earlier / name, staged / name, fs::copy_options::copy_symlinks, error);
        if (error)
            return fail("cannot keep {}: {}", (earlier / name).string(), error.message());
    }
    return {};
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

} // namespace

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
    const auto isReport = [](const fs::directory_entry& entry) { return entry.path().extension() == ".html"; };
    if (!fs::exists(target / outputRecordName, ignored) &&
        !std::ranges::all_of(fs::directory_iterator(target, ignored), isReport))
        return fail("the folder {} is not empty, and is no earlier export, so it is not replaced; choose another name",
                    output.string());
    HS_ASSIGN(const std::vector<fs::path> names, usersFilesIn(target));
    for (const fs::path& name : names)
        if (fs::exists(source / name, ignored) && !name.begin()->string().starts_with('.'))
            return wouldReplace(output / name);
    for (const fs::path& name : names)
        if (isLink(target / name) && !canCopyLinks)
            return fail("the link {} could not be kept in the new export; move it away, or choose another output",
                        (output / name).string());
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
        if (!replaced.contains(resolved(file)) && file.filename() != outputRecordName)
            HS_TRY(copyFile(file, copies.emplace_back(pipeline.placeOf(file, staged->path()))));
    }
    HS_ASSIGN(WrittenPipeline written, exportMembers(pipeline, deliveries, staged->path(), job));
    std::ranges::copy(copies, std::back_inserter(written.files));
    HS_TRY(recordOutput(staged->path(), written.files));
    if (std::error_code ignored; fs::exists(target, ignored))
        HS_TRY(keepUsersFiles(target, staged->path()));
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
