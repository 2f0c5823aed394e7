#include "gpu/job/member_samples.h"

#include "core/base/text.h"

namespace halfscope {
namespace {

using SourcesByMember = std::vector<std::vector<SampleSource>>;

/// A source for each capture, so that none spans two runs.
Result<SourcesByMember> findCaptured(const Pipeline& pipeline, std::span<const ModelPtr> models,
                                     std::span<const std::filesystem::path> roots, const Steps& steps) {
    HS_ASSIGN(MatchedCaptures captures, matchCaptures(pipeline, roots));
    std::set<std::string> others;
    for (const Capture& capture : captures.unmatched)
        others.insert((capture.model.empty() ? capture.folder : capture.model).string());
    const std::string otherNames = printable(join(std::vector(others.begin(), others.end()), ", "));
    if (captures.byModel.empty())
        return fail("no samples were recorded for {}{}", pipeline.root.string(),
                    others.empty() ? "" : ", but only for " + otherNames);
    if (pipeline.isFolder && !others.empty())
        steps.warn({formatted("no one model in {} fits the samples for {}", pipeline.root.string(), otherNames)});

    SourcesByMember sources(models.size());
    for (std::size_t index = 0; index < models.size(); ++index) {
        for (const Capture& capture : captures.byModel[pipeline.members[index].path]) {
            HS_ASSIGN(sources[index].emplace_back(), samplesFromFiles(models[index], {capture.folder}));
        }
    }
    return sources;
}

/// A size or a distribution is for the models that have that name. Fails if none has.
Result<SourcesByMember> drawForEach(std::span<const ModelPtr> models, const RandomInputs& random) {
    SourcesByMember sources;
    RandomInputs unused = random;
    for (const ModelPtr& model : models) {
        RandomInputs own = random;
        const DimSizes dims = openDims(*model);
        const auto hasDim = [&](const auto& entry) { return dims.contains(entry.first); };
        const auto hasInput = [&](const auto& entry) { return model->valueById.contains(entry.first); };
        std::erase_if(own.dims, std::not_fn(hasDim));
        std::erase_if(own.distributions, std::not_fn(hasInput));
        std::erase_if(unused.dims, hasDim);
        std::erase_if(unused.distributions, hasInput);
        HS_ASSIGN(const SampleSource drawn, randomSamples(model, own));
        sources.push_back({drawn});
    }
    HS_TRY(randomSamples(models.front(), unused));
    return sources;
}

Result<SourcesByMember> findRecorded(const Pipeline& pipeline, std::span<const ModelPtr> models,
                                     const SampleRequest& request, WorkFolder& work, const Steps& steps) {
    HS_ASSIGN(const auto roots, recordSamples(pipeline, request, work, steps));
    return findCaptured(pipeline, models, roots, steps);
}

} // namespace

Result<SourcesByMember> findSamples(const Pipeline& pipeline, std::span<const ModelPtr> models,
                                    const SampleRequest& request, const Steps& steps) {
    if (request.isRecorded()) {
        HS_ASSIGN(WorkFolder opened, WorkFolder::open(pipeline.root, {}));
        const auto work = std::make_shared<WorkFolder>(std::move(opened));
        HS_ASSIGN(SourcesByMember sources, findRecorded(pipeline, models, request, *work, steps));
        for (SampleSource& source : sources | std::views::join) // The folder must last while its samples are read.
            source.get = [work, get = source.get](std::size_t index) { return get(index); };
        return sources;
    }
    if (request.inputs.isRandom())
        return drawForEach(models, request.inputs.random);
    if (models.size() > 1)
        return findCaptured(pipeline, models, request.inputs.files, steps);
    HS_ASSIGN(const SampleSource samples, samplesFromFiles(models.front(), request.inputs.files));
    return SourcesByMember{{samples}};
}

Result<std::vector<GroupedSamples>> gatherSamples(const Pipeline& pipeline, std::span<const ModelPtr> models,
                                                  const SampleRequest& request, WorkFolder& work, const Steps& steps) {
    HS_ASSIGN(const SourcesByMember sources, request.isRecorded() ? findRecorded(pipeline, models, request, work, steps)
                                                                  : findSamples(pipeline, models, request, steps));
    const bool isFromPrompts = request.isRecorded() && request.program.empty();
    steps.job.report("Reading the samples");
    std::vector<GroupedSamples> grouped;
    for (const std::vector<SampleSource>& ofMember : sources) {
        for (const SampleSource& source : ofMember)
            steps.warn(source.notices);
        HS_ASSIGN(grouped.emplace_back(),
                  groupSamples(ofMember, isFromPrompts ? Grouping::OneForEachSource : Grouping::Detect, steps.job));
    }
    return grouped;
}

} // namespace halfscope
