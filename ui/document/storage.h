#pragma once

// Where the window keeps what the user has not saved: fresh profiles, and copies of projects against a crash.

#include "ui/document/document.h"

#include <QLockFile>
#include <QTimer>

#include "core/cost/machine.h"
#include <mutex>

namespace halfscope::ui {

/// The device description for estimates. It is the default one until the user changes it.
Machine loadOwnMachine();
Result<> saveOwnMachine(const Machine& machine);

/// The built-in sample, written afresh if it is missing.
Result<std::filesystem::path> sampleModelPath();

/// Beside the model and named after it, with `ending` for ".onnx". For the sample, it is in the user's documents.
QString suggestedPath(const Document& document, const QString& ending);

/// Saves the project. A profile that is still in the application's folder is copied to beside it.
Result<> saveDocument(Document& document, const std::filesystem::path& path);

/// Keeps a copy of a document's unsaved work for as long as the document is open.
class Autosave final : public QObject {
    Q_OBJECT

public:
    explicit Autosave(Document& document);
    Autosave(const Autosave&) = delete;
    Autosave(Autosave&&) = delete;
    Autosave& operator=(const Autosave&) = delete;
    Autosave& operator=(Autosave&&) = delete;
    ~Autosave() override;

    /// The copies that no running window owns, and so were left by a crash.
    static std::vector<std::filesystem::path> orphans();

private:
    std::filesystem::path m_path;
    QLockFile m_lock;
    QTimer m_delay;
    BackgroundJob m_job;
    std::shared_ptr<std::mutex> m_writing = std::make_shared<std::mutex>();
};

/// Removes fresh profiles older than a month, unless an orphaned copy may need them.
void removeOldProfiles();

} // namespace halfscope::ui
