#pragma once

#include "core/compare/parting.h"
#include "core/convert/project.h"
#include "ui/document/cli_run.h"

namespace halfscope::ui {

/// Runs two models on a project's inputs, to find where their values part.
class PartingRun final : public CliRun {
    Q_OBJECT

public:
    /// `model` is the project's. With no `other`, it is compared with what the project would export.
    void start(const ModelPtr& model, const Project& project, const std::filesystem::path& other);
    /// Stops the run, whose result would be out of date.
    void abandon();

signals:
    void succeeded(const Parting& parting);

private:
    void conclude(const std::string& json) override;

    ModelPtr m_model;
};

} // namespace halfscope::ui
