#include "ui/document/storage.h"

#include "core/base/staged_file.h"
#include "core/model/model_file.h"
#include "core/sample/sample_model.h"
#include "ui/document/own_folders.h"
#include "ui/widgets/qt_text.h"

#include <QDir>
#include <QStandardPaths>

namespace halfscope::ui {
namespace {

namespace fs = std::filesystem;

QString lockPathOf(const fs::path& path) {
    return pathToQt(path) + ".lock";
}

} // namespace

Machine loadOwnMachine() {
    return loadMachine(ownFolder("settings") / "devices.json").value_or(Machine());
}

Result<> saveOwnMachine(const Machine& machine) {
    return saveMachine(machine, ownFolder("settings") / "devices.json");
}

Result<fs::path> sampleModelPath() {
    fs::path path = ownFolder("sample") / "sample_unet.onnx";
    if (!ModelFile::read(path))
        HS_TRY(writeSampleModel(path));
    return path;
}

QString suggestedPath(const Document& document, const QString& ending) {
    const fs::path& model = document.project().model;
    QString folder = pathToQt(model.parent_path());
    if (isSameFile(model.parent_path(), ownFolder("sample")) || !QFileInfo(folder).isWritable())
        folder = QStandardPaths::writableLocation(QStandardPaths::DocumentsLocation);
    return QDir(QFileInfo(folder).isDir() ? folder : QDir::homePath()).filePath(pathToQt(model.stem()) + ending);
}

Result<> saveDocument(Document& document, const fs::path& path) {
    HS_TRY(document.model().file->refuseAsOutput(path));
    Project project = document.project();
    if (isSameFile(project.profile.parent_path(), ownFolder("profiles"))) {
        HS_ASSIGN(const std::string bytes, readWholeFile(project.profile));
        std::error_code ignored;
        project.profile = fs::path(path).replace_extension(".profile");
        for (int number = 2; fs::exists(project.profile, ignored) && readWholeFile(project.profile) != bytes; ++number)
            project.profile = fs::path(path).replace_extension(formatted(".{}.profile", number));
        HS_TRY(writeWholeFile(project.profile, bytes));
    }
    HS_TRY(saveProject(project, path));
    document.markSaved(path);
    return {};
}

Autosave::Autosave(Document& document)
    : m_path(freshPathIn("recovery", Project::extension)), m_lock(lockPathOf(m_path)) {
    m_delay.setSingleShot(true);
    m_delay.setInterval(300);
    connect(&document, &Document::projectChanged, &m_delay, qOverload<>(&QTimer::start));
    connect(&m_delay, &QTimer::timeout, this, [this, &document] {
        if (document.isModified() && !m_lock.isLocked())
            m_lock.tryLock();
        const auto write = [path = m_path, writing = m_writing, project = document.project(),
                            isModified = document.isModified()](const JobContext& job) -> Result<> {
            const std::scoped_lock lock(*writing);
            HS_TRY(job.checkpoint());
            if (std::error_code ignored; !isModified)
                fs::remove(path, ignored);
            return isModified ? saveProject(project, path) : Result<>();
        };
        m_job.replace(write, [&document](const Result<>& result) {
            if (!result)
                emit document.warned("Unsaved work would not survive a crash: " + toQt(result.error().message));
        });
    });
}

Autosave::~Autosave() {
    m_job.abandon();
    const std::scoped_lock lock(*m_writing);
    std::error_code ignored;
    fs::remove(m_path, ignored);
}

std::vector<fs::path> Autosave::orphans() {
    std::vector<fs::path> paths;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(ownFolder("recovery"), ignored)) {
        QLockFile lock(lockPathOf(entry.path()));
        lock.setStaleLockTime(0); // Only a dead owner makes it stale.
        if (entry.path().extension() == Project::extension && lock.tryLock())
            paths.push_back(entry.path());
    }
    return paths;
}

void removeOldProfiles() {
    std::error_code ignored;
    if (!fs::is_empty(ownFolder("recovery"), ignored))
        return;
    for (const fs::directory_entry& entry : fs::directory_iterator(ownFolder("profiles"), ignored))
        if (fs::file_time_type::clock::now() - entry.last_write_time(ignored) > std::chrono::months(1))
            fs::remove(entry.path(), ignored);
}

} // namespace halfscope::ui
