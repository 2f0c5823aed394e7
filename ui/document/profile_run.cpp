#include "ui/document/profile_run.h"

#include "ui/widgets/qt_text.h"
#include <QJsonDocument>
#include <QJsonValue>

namespace halfscope::ui {

void ProfileRun::start(const std::filesystem::path& model, const std::filesystem::path& output) {
    if (progress() || !m_request.isComplete())
        return;
    m_output = output;
    if (const Result<ScratchPtr> prepared = prepare())
        launch(QStringList{"profile", pathToQt(model), "--output=" + pathToQt(output)} + inputFlags(m_request) +
               runtimeFlags());
    else
        emit failed(sentence(prepared.error().message));
}

void ProfileRun::conclude(const std::string& json) {
    m_deviceReason = QJsonDocument::fromJson(QByteArray::fromStdString(json))["device_reason"].toString();
    if (std::error_code ignored; std::filesystem::exists(m_output, ignored))
        emit succeeded(m_output);
}

} // namespace halfscope::ui
