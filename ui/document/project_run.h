#pragma once

#include "core/convert/project.h"
#include "ui/document/cli_run.h"

namespace halfscope::ui {

/// A run of halfscope-cli that is handed the user's choices as project files.
class ProjectRun final : public CliRun {
    Q_OBJECT

public:
    /// Saves what the run needs in its folder, and returns the command with its own arguments.
    using Prepare = std::function<Result<QStringList>(const ScratchFolder& folder)>;
    /// `json` is empty if the run failed or was cancelled.
    using Read = std::function<Result<>(const std::string& json, const ScratchFolder& folder)>;

    /// Returns whether it has started. If not, it has said why.
    bool start(const Prepare& prepareFiles, const Read& read);
    /// `halfscope-cli COMMAND PROJECT ARGUMENTS...`
    bool start(const QString& command, const Project& project,
               const std::function<QStringList(const ScratchFolder&)>& arguments, const Read& read);

private:
    void conclude(const std::string& json) override;

    std::function<Result<>(const std::string& json)> m_read;
};

} // namespace halfscope::ui
