#pragma once

#include "core/convert/project.h"
#include "ui/document/cli_run.h"

namespace halfscope::ui {

/// Saves some nodes as a model of their own, with the inputs that the project's samples give them.
class ExtractRun final : public CliRun {
    Q_OBJECT

public:
    enum class Inputs : std::uint8_t { Catch, Leave };

    /// `nodes` are ids in the project's source model. A model that cannot run here needs `Inputs::Leave`.
    void start(const Project& project, const std::vector<std::string>& nodes, const std::filesystem::path& output,
               Inputs inputs = Inputs::Catch);

signals:
    /// The model comes first. Each note is a sentence, such as that the inputs are random.
    void succeeded(const std::vector<std::filesystem::path>& files, const QStringList& notes);

private:
    void conclude(const std::string& json) override;
};

} // namespace halfscope::ui
