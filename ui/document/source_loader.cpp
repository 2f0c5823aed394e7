#include "ui/document/source_loader.h"

#include "core/model/model_file.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {
namespace {

namespace fs = std::filesystem;

struct Loaded {
    Source source;
    Project project;
    std::vector<std::string> notices;
};

Result<Loaded> loadModelOf(Project project, const JobContext& job) {
    HS_ASSIGN(const SubjectPtr subject, loadSubject(project.model, job));
    std::vector<std::string> notices = subject->model->notices;
    std::ranges::copy(fitToModel(project, *subject), std::back_inserter(notices));
    return Loaded{
        {subject, std::make_shared<RangeTable>(constantRanges(*subject->model))}, std::move(project), notices};
}

} // namespace

SourceLoader::SourceLoader() {
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, this, [this] {
        if (hasChangedOnDisk())
            emit changedOnDisk();
    });
}

bool SourceLoader::hasChangedOnDisk() const {
    return m_source.subject &&
           std::ranges::any_of(m_source.subject->model->file->store().files(), &DataFile::hasChanged);
}

bool SourceLoader::mayBeOutOfDate() const {
    return hasChangedOnDisk() || (m_source.subject && !m_source.subject->model->file->store().problems().empty());
}

void SourceLoader::load(const Project& project) {
    m_profileJob.abandon();
    m_profile = project.profile;
    const auto onDone = [this](const Result<Loaded>& loaded) {
        if (!loaded) {
            emit modelFailed(sentence(loaded.error().message));
            return;
        }
        m_source = loaded->source;
        constexpr std::size_t mostWatched = 16; // A model may have a file for each weight.
        for (const DataFile* file : m_source.subject->model->file->store().files() | std::views::take(mostWatched))
            m_watcher.addPath(pathToQt(file->path));
        if (!m_profile.empty())
            readProfile();
        emit modelLoaded(loaded->project, loaded->notices);
    };
    m_modelJob.replace([project](const JobContext& job) { return loadModelOf(project, job); }, onDone,
                       [this](const Progress& progress) { emit progressed(toQt(progress.stage)); });
}

void SourceLoader::setProfile(const fs::path& path) {
    m_profile = path;
    if (m_source.subject && !isReadingModel())
        readProfile();
}

void SourceLoader::readProfile() {
    const ModelPtr model = m_source.subject->model;
    const auto work = [model, path = m_profile](const JobContext& job) { return loadRanges(*model, path, job); };
    m_profileJob.replace(work, [this, model](Result<RangeTable> ranges) {
        if (!ranges)
            emit profileFailed(sentence(ranges.error().message));
        m_source.ranges = std::make_shared<RangeTable>(ranges ? std::move(*ranges) : constantRanges(*model));
        emit rangesChanged();
    });
}

void SourceLoader::learnWeights(const Exported& exported) {
    // Fusions renumber the values, but a weight that they leave alone keeps its id.
    const Model& written = exported.plan->model();
    auto ranges = std::make_shared<RangeTable>(*m_source.ranges);
    for (const ValueId id : ranges->tensors.ids()) {
        const Value& value = m_source.subject->model->values[id];
        if (const auto same = written.valueById.find(value.id);
            value.constant && same != written.valueById.end() && exported.ranges.tensors[same->second])
            ranges->tensors[id] = exported.ranges.tensors[same->second];
    }
    m_source.ranges = ranges;
    emit rangesChanged();
}

} // namespace halfscope::ui
