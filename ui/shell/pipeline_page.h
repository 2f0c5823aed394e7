#pragma once

#include "ui/document/pipeline_document.h"
#include "ui/shell/page.h"
#include "ui/widgets/table_model.h"

namespace halfscope::ui {

/// A folder of models: a row for each, with its size and verdict. A row opens its model in a tab.
class PipelinePage final : public Page {
    Q_OBJECT

public:
    explicit PipelinePage(const std::filesystem::path& folder);

    PipelineDocument& pipeline() { return m_pipeline; }

    [[nodiscard]] QString title() const override;
    [[nodiscard]] bool isSettled() const override { return !m_pipeline.isLoading(); }
    [[nodiscard]] bool isWorking() override { return m_pipeline.run().progress() || isWriting(); }
    [[nodiscard]] std::vector<std::pair<QString, CheckResultPtr>> results() const override;
    void editInputs() override { askForInputs(m_pipeline.common().inputs, nullptr); }
    void forgetStaleResults() override { m_pipeline.forgetStaleResults(); }

signals:
    void memberRequested(std::size_t index);

private:
    void change(const QString& title, const ProjectEdit& edit) override;
    void refresh();
    void startExport();
    void endExport(const std::filesystem::path& output, bool isWritten);
    [[nodiscard]] bool confirmFailed();

    PipelineDocument m_pipeline;
    TableView* m_table = new TableView("Models of the pipeline", {"Model", "Weights", "Exported", "Verdict", ""}, 4);
};

} // namespace halfscope::ui
