#include "ui/document/profile_run.h"

#include "ui/document/cli_reports.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

void ProfileRun::start(const std::filesystem::path& model, const std::filesystem::path& output) {
    if (progress())
        return;
    m_output = output;
    if (const Result<ScratchPtr> prepared = prepare())
        launch(QStringList{"profile", pathToQt(model), "--output=" + pathToQt(output)} + inputFlags(m_request) +
               runtimeFlags());
    else
        emit failed(sentence(prepared.error().message));
}

void ProfileRun::conclude(const std::string& json) {
    m_deviceReason = toQt(readTextAt(json, "/device_reason"));
    if (std::error_code ignored; std::filesystem::exists(m_output, ignored))
        emit succeeded(m_output);
}

} // namespace halfscope::ui
