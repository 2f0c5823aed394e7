#include "ui/document/profile_run.h"

#include "ui/widgets/qt_text.h"

#include <QCoreApplication>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTimer>

namespace halfscope::ui {
namespace {

/// Time for the run to remove its temporary file. It cannot stop inside a node, or while the runtime loads.
constexpr int graceMilliseconds = 1000;
constexpr int longestTail = 600;

} // namespace

QString helperProgram(const QString& name) {
    return QCoreApplication::applicationDirPath() + '/' + name;
}

ProfileRun::ProfileRun() {
    m_process.setReadChannel(QProcess::StandardError);
    m_process.setStandardOutputFile(QProcess::nullDevice());
    connect(&m_process, &QProcess::readyReadStandardError, this, &ProfileRun::readMessages);
    connect(&m_process, &QProcess::finished, this, [this](int code, QProcess::ExitStatus status) {
        readMessages();
        finish(describeExit(code, status));
    });
    connect(&m_process, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
        if (error == QProcess::FailedToStart)
            finish(QString("Cannot start %1: %2.").arg(m_process.program(), m_process.errorString()));
    });
}

ProfileRun::~ProfileRun() {
    m_process.disconnect(this);
    m_process.kill();
    m_process.waitForFinished();
}

void ProfileRun::start(const std::filesystem::path& model, const std::filesystem::path& output) {
    if (m_progress || (m_request.usesFiles && m_request.inputs.empty()))
        return;
    QStringList arguments{"profile", pathToQt(model), "--progress=json", "--output=" + pathToQt(output)};
    if (m_request.usesFiles) {
        for (const std::filesystem::path& input : m_request.inputs)
            arguments << "--inputs=" + pathToQt(input);
    } else {
        arguments << QString("--samples=%1").arg(m_request.random.count)
                  << QString("--seed=%1").arg(m_request.random.seed);
        for (const auto& [name, size] : m_request.random.dims)
            arguments << "--dim=" + toQt(name) + '=' + QString::number(size);
    }
    m_output = output;
    m_error.clear();
    m_otherOutput.clear();
    m_isCancelled = false;
    m_progress = Progress{"Starting"};
    emit progressed();
    m_process.start(helperProgram("halfscope-cli"), arguments);
}

void ProfileRun::cancel() {
    m_isCancelled = true;
    m_process.terminate();
    QTimer::singleShot(graceMilliseconds, this, [this] {
        if (m_isCancelled)
            m_process.kill();
    });
}

void ProfileRun::readMessages() {
    while (m_process.canReadLine()) {
        const QByteArray line = m_process.readLine();
        const QJsonObject message = QJsonDocument::fromJson(line).object();
        if (message.contains("stage")) {
            const auto number = [&](const char* key) { return static_cast<std::uint64_t>(message[key].toInteger()); };
            m_progress = Progress{message["stage"].toString().toStdString(), number("done"), number("total")};
            emit progressed();
        } else if (message.contains("error")) {
            m_error = sentence(message["error"].toString().toStdString());
        } else if (message.isEmpty()) {
            m_otherOutput = (m_otherOutput + QString::fromUtf8(line)).right(longestTail);
        }
    }
}

QString ProfileRun::describeExit(int code, QProcess::ExitStatus status) const {
    if (status == QProcess::CrashExit)
        return ("The run was ended from outside or crashed. If memory ran out, try smaller inputs. " + m_otherOutput)
            .trimmed();
    if (code == 0)
        return {};
    return m_error.isEmpty() ? QString("The run failed with exit code %1. %2").arg(code).arg(m_otherOutput).trimmed()
                             : m_error;
}

void ProfileRun::finish(const QString& failure) {
    m_progress.reset();
    emit progressed();
    if (failure.isEmpty())
        emit succeeded(m_output);
    else if (!m_isCancelled)
        emit failed(failure);
}

} // namespace halfscope::ui
