#include "ui/document/document.h"

#include "core/placement/placement_file.h"
#include "core/precision/block_list_file.h"
#include "core/reader/model_file.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {
namespace {

namespace fs = std::filesystem;

struct Loaded {
    SubjectPtr subject;
    RangesPtr ranges;
    LoadedBlockList rules;
};

Result<Loaded> loadForProject(const Project& project, const JobContext& job) {
    HS_ASSIGN(const SubjectPtr subject, loadSubject(project.model, job));
    const Model& model = *subject->model;
    const BlockList& saved = project.options.blockList;
    LoadedBlockList rules{saved};
    if (!saved.empty() && (project.fingerprint != model.fingerprint || !resolveRules(model, subject->scopes, saved))) {
        const auto adopted =
            adoptRules(saved, "an earlier " + project.model.filename().string(), model, subject->scopes);
        rules = adopted ? *adopted : LoadedBlockList{.notices = {adopted.error().message}};
    }
    return Loaded{subject, std::make_shared<RangeTable>(constantRanges(model)), rules};
}

bool hasChangedOnDisk(const Model& model) {
    return std::ranges::any_of(model.file->store().files(), &DataFile::hasChanged);
}

} // namespace

class Document::Edit final : public QUndoCommand {
public:
    Edit(Document& document, const QString& title, PlanOptions after)
        : QUndoCommand(title), m_document(document), m_before(document.m_project.options), m_after(std::move(after)) {}

    void undo() override { m_document.setOptions(m_before); }
    void redo() override { m_document.setOptions(m_after); }
    [[nodiscard]] int id() const override {
        return m_before.threshold != m_after.threshold && m_before.format == m_after.format ? 1 : -1;
    }

    bool mergeWith(const QUndoCommand* other) override {
        m_after = static_cast<const Edit*>(other)->m_after;
        setObsolete(m_after == m_before);
        return true;
    }

private:
    Document& m_document;
    PlanOptions m_before;
    PlanOptions m_after;
};

Document::Document(QObject* parent) : QObject(parent) {
    connect(&m_undoStack, &QUndoStack::cleanChanged, this, &Document::projectChanged);
    connect(&m_profileRun, &ProfileRun::succeeded, this, &Document::loadProfile);
    connect(&m_profileRun, &ProfileRun::failed, this, &Document::failed);
    connect(&m_exportRun, &ExportRun::succeeded, this, [this](const Exported& exported) {
        learnWeights(exported);
        if (m_exportRun.isToBeVerified())
            verify(exported.files.front());
    });
    connect(&m_exportRun, &ExportRun::failed, this, &Document::failed);
    connectChecks();
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, this, [this] {
        if (m_subject && hasChangedOnDisk(*m_subject->model))
            emit changedOnDisk();
    });
}

void Document::connectChecks() {
    // A result for a model that has been reloaded since names other nodes.
    connect(&m_checkRun, &CheckRun::failed, this, &Document::failed);
    connect(&m_checkRun, &CheckRun::verified, this,
            [this](const SubjectPtr& subject, const std::shared_ptr<const Verdict>& verdict) {
                m_observed.verdict = subject == m_subject ? verdict : nullptr;
                analyse();
            });
    connect(&m_checkRun, &CheckRun::measured, this,
            [this](const SubjectPtr& subject, const std::shared_ptr<const Measurement>& measurement,
                   const QString& source) {
                m_observed.measurement = subject == m_subject ? measurement : nullptr;
                m_measurementSource = source;
                analyse();
            });
    connect(&m_checkRun, &CheckRun::tuned, this,
            [this](const SubjectPtr& subject, const std::vector<std::string>& added) {
                if (subject != m_subject)
                    return;
                BlockList list = m_project.options.blockList;
                for (const std::string& id : added)
                    list[{Target::Node, id}] = Choice::Block;
                editBlockList("Tune", std::move(list));
            });
}

void Document::open(const Project& project, const fs::path& projectPath) {
    m_project = project;
    m_projectPath = projectPath;
    load();
}

void Document::reload() {
    // The steps may name nodes that are gone.
    const bool wasModified = isModified();
    m_undoStack.clear();
    if (wasModified)
        markModified();
    load();
}

bool Document::mayBeOutOfDate() const {
    return isLoaded() && (hasChangedOnDisk(model()) || !model().file->store().problems().empty());
}

void Document::load() {
    m_profileJob.abandon();
    m_importJobs.clear();
    const auto onDone = [this](Result<Loaded> loaded) {
        if (!loaded) {
            emit loadFailed(sentence(loaded.error().message));
            return;
        }
        m_subject = loaded->subject;
        m_observed = {};
        setRanges(loaded->ranges);
        m_project.fingerprint = m_subject->model->fingerprint;
        m_project.options.blockList = loaded->rules.rules;
        std::erase_if(m_project.options.convertsEnd, [&](const auto& end) {
            const auto found = m_subject->model->valueById.find(end.first);
            return found == m_subject->model->valueById.end() ||
                   !(m_subject->model->values[found->second].isGraphInput ||
                     m_subject->model->values[found->second].isGraphOutput);
        });
        warn(m_subject->model->notices);
        warn(loaded->rules.notices);
        constexpr std::size_t mostWatched = 16; // A model may have a file for each weight.
        for (const DataFile* file : m_subject->model->file->store().files() | std::views::take(mostWatched))
            m_watcher.addPath(pathToQt(file->path));
        readProfile();
        analyse();
    };
    m_loadJob.replace([project = m_project](const JobContext& job) { return loadForProject(project, job); }, onDone,
                      [this](const Progress& progress) { emit progressed(toQt(progress.stage)); });
}

bool Document::isSettled() const {
    return !m_loadJob.isRunning() && !m_profileJob.isRunning() &&
           std::ranges::none_of(m_importJobs, &BackgroundJob::isRunning) && !m_analysisJob.isRunning();
}

bool Document::isModified() const {
    return !m_undoStack.isClean() || m_hasUnsavedProfile;
}

void Document::markSaved(const fs::path& projectPath, const fs::path& profilePath) {
    m_projectPath = projectPath;
    m_project.profile = profilePath;
    m_hasUnsavedProfile = false;
    m_undoStack.setClean();
    emit projectChanged();
}

void Document::markModified() {
    m_undoStack.resetClean();
}

void Document::edit(const QString& title, const PlanOptions& options) {
    if (options != m_project.options && !m_loadJob.isRunning())
        m_undoStack.push(new Edit(*this, title, options));
}

void Document::editBlockList(const QString& title, BlockList list) {
    PlanOptions options = m_project.options;
    options.blockList = std::move(list);
    edit(title, options);
}

void Document::editPins(const QString& title, PinList pins) {
    PlanOptions options = m_project.options;
    options.pins = std::move(pins);
    edit(title, options);
}

template <typename Read, typename Take>
void Document::importWith(const Read& read, const Take& take) {
    m_importJobs.remove_if([](const BackgroundJob& job) { return !job.isRunning(); });
    m_importJobs.emplace_back().replace([subject = m_subject, read](const JobContext&) { return read(*subject); },
                                        [this, take](auto loaded) {
                                            if (loaded)
                                                take(std::move(*loaded));
                                            else
                                                emit failed(sentence(loaded.error().message));
                                        });
}

void Document::importBlockList(const fs::path& path) {
    importWith([path](const Subject& subject) { return loadBlockList(path, *subject.model, subject.scopes); },
               [this](LoadedBlockList loaded) {
                   warn(loaded.notices);
                   loaded.rules.insert(m_project.options.blockList.begin(), m_project.options.blockList.end());
                   editBlockList("Import Block List", loaded.rules);
               });
}

void Document::importPins(const fs::path& path) {
    importWith([path](const Subject& subject) { return loadPins(path, *subject.model, subject.scopes); },
               [this](const LoadedPins& loaded) {
                   warn(loaded.notices);
                   editPins("Import Placement", loaded.pins);
               });
}

void Document::importMeasurement(const fs::path& path) {
    importWith([path](const Subject& subject) { return loadMeasurement(*subject.model, path); },
               [this, path](Measurement measurement) {
                   m_observed.measurement = std::make_shared<Measurement>(std::move(measurement));
                   m_measurementSource = "the run in " + pathToQt(path.filename());
                   analyse();
               });
}

void Document::setPlacesPlan(bool placesPlan) {
    if (std::exchange(m_placesPlan, placesPlan) != placesPlan)
        analyse();
}

void Document::setShowsFused(bool showsFused) {
    if (std::exchange(m_showsFused, showsFused) != showsFused)
        analyse();
}

void Document::setRanges(RangesPtr ranges) {
    m_ranges = std::move(ranges);
    m_work = std::make_shared<LazyWork>(m_subject->model, m_ranges, DimSizes());
}

void Document::setOptions(const PlanOptions& options) {
    m_project.options = options;
    emit projectChanged();
    analyse();
}

void Document::setOutlineOptions(const OutlineOptions& options) {
    if (std::exchange(m_outlineOptions, options) != options && m_subject)
        analyse();
}

void Document::loadProfile(const fs::path& path) {
    m_incomingProfile = path;
    if (m_subject && !m_loadJob.isRunning())
        readProfile();
}

void Document::readProfile() {
    const fs::path path = m_incomingProfile.empty() ? m_project.profile : m_incomingProfile;
    if (path.empty())
        return;
    const auto work = [model = m_subject->model, path](const JobContext&) {
        return halfscope::loadProfile(path).and_then(
            [&](const Profile& profile) { return profiledRanges(*model, profile); });
    };
    m_profileJob.replace(work, [this, path](Result<RangeTable> ranges) {
        const bool isNewChoice = !std::exchange(m_incomingProfile, {}).empty();
        if (!ranges) {
            emit failed(sentence(ranges.error().message));
            return;
        }
        warn(ranges->notices);
        setRanges(std::make_shared<RangeTable>(std::move(*ranges)));
        m_project.profile = path;
        // A profile that the user has a file of is no unsaved work, unless a project should now point to it.
        m_hasUnsavedProfile =
            m_hasUnsavedProfile || (isNewChoice && (path == m_profileRun.output() || !m_projectPath.empty()));
        emit projectChanged();
        analyse();
    });
}

bool Document::requireRanges() {
    const bool isReading = m_loadJob.isRunning() || m_profileJob.isRunning();
    if (isReading)
        emit warned("The model or its profile is still being read. Try again in a moment.");
    return !isReading;
}

void Document::exportModel(const fs::path& target) {
    if (requireRanges())
        m_exportRun.start(m_subject, m_ranges, m_project.options, target);
}

void Document::verify(const fs::path& converted) {
    if (requireRanges())
        m_checkRun.verify(m_subject, m_project, m_profileRun.request(), converted);
}

void Document::checkParity(const std::string& matchId) {
    Project project = m_project;
    project.options = {.format = Format::Fp32, .fusion = project.options.fusion};
    project.options.fusion.onlyMatch = matchId;
    if (!matchId.empty() || project.options.fusion.rules.empty())
        project.options.fusion.rules = allFusionRules();
    if (requireRanges())
        m_checkRun.verify(m_subject, project, m_profileRun.request(), {});
}

void Document::tune() {
    if (requireRanges())
        m_checkRun.tune(m_subject, m_project, m_profileRun.request());
}

/// An export measures the weights, and may block more for them. The window must show what was written.
void Document::learnWeights(const Exported& exported) {
    warn({exported.warnings.begin() + std::ssize(exported.plan->warnings), exported.warnings.end()});
    if (m_exportRun.source() != m_subject)
        return;
    // Fusions renumber the values, but a weight that they leave alone keeps its id.
    const Model& written = exported.plan->model();
    auto ranges = std::make_shared<RangeTable>(*m_ranges);
    for (const ValueId id : ranges->tensors.ids()) {
        const Value& value = m_subject->model->values[id];
        if (const auto same = written.valueById.find(value.id);
            value.constant && same != written.valueById.end() && exported.ranges.tensors[same->second])
            ranges->tensors[id] = exported.ranges.tensors[same->second];
    }
    m_ranges = ranges;
    analyse();
}

void Document::analyse() {
    const Analysis start{m_outlineOptions, m_placesPlan, m_showsFused, m_ranges, m_work, m_observed};
    const auto work = [start, subject = m_subject, options = m_project.options, previous = m_analysis](
                          const JobContext& job) { return completeAnalysis(start, subject, options, previous, job); };
    m_analysisJob.replace(work, [this](Result<Analysis> analysis) {
        if (analysis) {
            publish(std::move(*analysis));
        } else if (isLoaded()) {
            emit failed(sentence(analysis.error().message));
        } else if (!std::exchange(m_project.options.fusion.rules, {}).empty()) {
            warn({"the project opens without its fusions: " + analysis.error().message});
            analyse();
        } else {
            emit loadFailed(sentence(analysis.error().message));
        }
    });
}

void Document::publish(Analysis analysis) {
    const bool isNewOutline = analysis.outline != m_analysis.outline;
    m_analysis = std::move(analysis);
    if (isNewOutline)
        m_selection.setOutline(plan().subject->model, m_analysis.outline);
    emit analysisChanged(isNewOutline);
}

void Document::warn(const std::vector<std::string>& notices) {
    for (const std::string& notice : notices)
        emit warned(sentence(notice));
}

} // namespace halfscope::ui
