#include "ui/job/export_flow.h"

#include "core/model/model_file.h"
#include "ui/document/storage.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/qt_text.h"

#include <QWidget>

namespace halfscope::ui {

ExportFlow::ExportFlow(Document& document, QWidget& page) : m_document(document), m_page(page) {
    connect(&document.run(), &CliRun::failed, this, [this](const QString& message) { m_lastFailure = message; });
    connect(&document.exportRun(), &ExportRun::succeeded, this, [this](const Exported& exported) {
        QStringList files;
        for (const std::filesystem::path& file : exported.files)
            files << pathToQt(files.empty() ? file : file.filename());
        const QString wrote = "Wrote " + files.join(" and ") + (files.size() > 1 ? ". Keep the two together. " : ". ");
        emit written((wrote + m_caveat).trimmed(), m_caveat.isEmpty());
    });
}

void ExportFlow::start() {
    const QString ending = toQt(formatted("_{}.onnx", keyOf(m_document.project().options.format)));
    m_target =
        askWhereToSave(&m_page, "Export Model", suggestedPath(m_document, ending), {"ONNX models (*.onnx)"}).path;
    if (m_target.empty() || !requireRanges(m_document))
        return;
    if (const Result<> allowed = m_document.source().subject->model->file->refuseAsOutput(m_target); !allowed) {
        emit m_document.failed(sentence(allowed.error().message));
    } else if (m_document.currentResult()) {
        askAndWrite();
    } else {
        // Later, so that no question is asked while the run is still ending.
        startCheck(m_document, [this](CheckEnd end) { QTimer::singleShot(0, this, [this, end] { afterCheck(end); }); });
    }
}

void ExportFlow::afterCheck(CheckEnd end) {
    if (end == CheckEnd::Judged)
        writeWhenSettled();
    else if (end == CheckEnd::CouldNotRun &&
             confirmRisk(&m_page, "Export Model",
                         "The plan could not be checked. " + m_lastFailure + "\n\nExport it without a check?",
                         "Export Unchecked"))
        write("It has not been checked.");
}

void ExportFlow::writeWhenSettled() {
    if (m_document.loader().isBusy())
        connect(&m_document.loader(), &SourceLoader::rangesChanged, this, &ExportFlow::writeWhenSettled,
                static_cast<Qt::ConnectionType>(Qt::QueuedConnection | Qt::SingleShotConnection));
    else
        askAndWrite();
}

void ExportFlow::askAndWrite() {
    const CheckResultPtr result = m_document.currentResult();
    if (!result || (!m_document.project().profile.empty() && !m_document.source().ranges->run)) {
        emit m_document.failed("The plan is no longer the one that was checked, so nothing was written.");
    } else if (result->proof == Proof::Proven) {
        write({});
    } else if (const CheckResultPtr failure = m_document.failureOfPlan(); !failure) {
        write("It is not proven: " + toQt(result->reason) + '.');
    } else if (confirmRisk(&m_page, "Export Model",
                           "This plan has failed its check: " + toQt(failure->reason) + ".\n\nExport it all the same?",
                           "Export Anyway")) {
        write("It has failed its check.");
    }
}

void ExportFlow::write(const QString& caveat) {
    m_caveat = caveat;
    startExport(m_document, m_target);
}

} // namespace halfscope::ui
