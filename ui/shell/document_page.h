#pragma once

#include "ui/advanced/advanced_window.h"
#include "ui/document/storage.h"
#include "ui/job/export_flow.h"
#include "ui/shell/model_view.h"
#include "ui/shell/page.h"

namespace halfscope::ui {

class ExtractRun;

/// The tab of one model. It owns the document.
class DocumentPage final : public Page {
    Q_OBJECT

public:
    DocumentPage(const Project& project, const std::filesystem::path& projectPath,
                 const std::shared_ptr<LayoutService>& layouts);
    DocumentPage(const DocumentPage&) = delete;
    DocumentPage(DocumentPage&&) = delete;
    DocumentPage& operator=(const DocumentPage&) = delete;
    DocumentPage& operator=(DocumentPage&&) = delete;
    ~DocumentPage() override;

    Document& document() { return m_document; }
    [[nodiscard]] ModelView& body() const { return *m_body; }
    [[nodiscard]] GraphView& view() const { return m_body->canvas().view(); }
    [[nodiscard]] ExtractRun& extractRun() const { return *m_extractRun; }

    /// The model's name; for a pipeline's "unet/model.onnx", with its folder.
    [[nodiscard]] QString title() const override;
    [[nodiscard]] bool isSettled() const override { return m_body->isSettled(); }
    [[nodiscard]] bool isWorking() override { return progress() || isWriting(); }
    [[nodiscard]] std::vector<std::pair<QString, CheckResultPtr>> results() const override;
    void editInputs() override;
    void forgetStaleResults() override { m_document.forgetStaleResults(); }

    void reload();
    void showAdvanced(AdvancedWindow::Page page);

signals:
    void compareRequested();

private:
    void change(const QString& title, const ProjectEdit& edit) override;
    void addTools();
    void connectJob();
    void connectNotices();
    void replaceNotices(NoticeStack::Topic topic, const std::vector<std::string>& messages);
    [[nodiscard]] std::optional<Progress> progress();
    void refresh();

    Document m_document;
    Autosave m_autosave{m_document};
    ExportFlow m_exportFlow{m_document, *this};
    ExtractRun* m_extractRun;
    QLineEdit* m_query = new QLineEdit;
    ModelView* m_body;
    AdvancedWindow* m_advanced = nullptr; ///< Made when first needed.
};

} // namespace halfscope::ui
