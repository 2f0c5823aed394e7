#include "ui/document/cli_run.h"

#include "ui/document/cli_reports.h"
#include "ui/widgets/qt_text.h"
#include <QCoreApplication>
#include <QFile>

namespace halfscope::ui {
namespace {

using namespace std::chrono_literals;

constexpr int longestTail = 600;
constexpr int limitMissed = 3;
constexpr const char* stopFile = "stop";

} // namespace

QString helperProgram(const QString& name) {
    return QCoreApplication::applicationDirPath() + '/' + name;
}

CliRun::CliRun() {
    m_process.setReadChannel(QProcess::StandardError);
    m_grace.setSingleShot(true);
    connect(&m_grace, &QTimer::timeout, this, [this] { m_process.kill(); });
    connect(&m_process, &QProcess::readyReadStandardError, this, &CliRun::readMessages);
    connect(&m_process, &QProcess::finished, this, [this](int code, QProcess::ExitStatus status) {
        readMessages();
        finish(describeExit(code, status));
    });
    connect(&m_process, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
        if (error == QProcess::FailedToStart)
            finish(QString("Cannot start %1: %2.").arg(m_process.program(), m_process.errorString()));
    });
}

CliRun::~CliRun() {
    m_process.disconnect(this);
    m_process.kill();
    m_process.waitForFinished();
}

Result<ScratchPtr> CliRun::prepare() {
    if (m_progress)
        return fail("another run is still under way");
    HS_ASSIGN(m_folder, ScratchFolder::create());
    return m_folder;
}

void CliRun::launch(const QStringList& arguments) {
    // What a killed run leaves goes with our folder.
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"TMPDIR", "TMP"})
        environment.insert(name, pathToQt(m_folder->path()));
    environment.insert("HALFSCOPE_STOP_FILE", pathToQt(m_folder->path() / stopFile));
    m_process.setProcessEnvironment(environment);
    m_wasCancelled = false;
    m_notes.clear();
    m_error.clear();
    m_otherOutput.clear();
    m_progress = Progress{"Starting"};
    emit progressed();
    m_process.start(helperProgram("halfscope-cli"), arguments + QStringList{"--progress=json", "--json"});
}

void CliRun::cancel() {
    if (!m_progress)
        return;
    // It cannot stop inside a node, or while the runtime loads. Waiting is worth it only if there is work to save.
    const bool isWorthWaiting = m_progress->done > 0 && !m_wasCancelled;
    m_wasCancelled = true;
    m_grace.start(isWorthWaiting ? 30s : 500ms);
    // Windows has no signal to send, so a file asks too. If it cannot be made, the end of the grace stops the run.
    std::ignore = QFile(pathToQt(m_folder->path() / stopFile)).open(QIODevice::WriteOnly);
    m_process.terminate();
}

void CliRun::readMessages() {
    while (m_process.canReadLine()) {
        const QByteArray line = m_process.readLine();
        const std::optional<CliMessage> message = readCliMessage(line.toStdString());
        if (!message) {
            m_otherOutput = (m_otherOutput + QString::fromUtf8(line)).right(longestTail);
        } else if (message->progress) {
            m_progress = message->progress;
            emit progressed();
        } else if (!message->error.empty()) {
            m_error = sentence(message->error);
        } else if (!message->note.empty()) {
            m_notes << toQt(message->note);
        }
    }
}

QString CliRun::describeExit(int code, QProcess::ExitStatus status) const {
    if (status == QProcess::CrashExit)
        return ("The run was ended from outside or crashed. If memory ran out, try smaller inputs. " + m_otherOutput)
            .trimmed();
    if (code == 0 || code == limitMissed)
        return {};
    return m_error.isEmpty() ? QString("The run failed with exit code %1. %2").arg(code).arg(m_otherOutput).trimmed()
                             : m_error;
}

void CliRun::finish(const QString& failure) {
    const std::string printed = m_process.isOpen() ? m_process.readAllStandardOutput().toStdString() : "";
    m_grace.stop();
    m_progress.reset();
    conclude(failure.isEmpty() ? printed : "");
    m_folder.reset();
    emit progressed();
    if (!failure.isEmpty() && !m_wasCancelled)
        emit failed(failure);
}

} // namespace halfscope::ui
