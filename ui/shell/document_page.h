#pragma once

#include "ui/document/storage.h"
#include "ui/graph/graph_canvas.h"
#include "ui/widgets/controls.h"

#include <QStackedWidget>

#include <list>

namespace halfscope::ui {

/// One tab: a document, and its graph with notices, breadcrumbs and legend.
class DocumentPage final : public QWidget {
    Q_OBJECT

public:
    explicit DocumentPage(const std::shared_ptr<LayoutService>& layouts);
    DocumentPage(const DocumentPage&) = delete;
    DocumentPage(DocumentPage&&) = delete;
    DocumentPage& operator=(const DocumentPage&) = delete;
    DocumentPage& operator=(DocumentPage&&) = delete;
    ~DocumentPage() override;

    Document& document() { return m_document; }
    [[nodiscard]] GraphView& view() const { return m_canvas->view(); }
    [[nodiscard]] Minimap& minimap() const { return m_canvas->minimap(); }
    [[nodiscard]] NoticeStack& notices() const { return *m_notices; }
    /// The model's name; for a pipeline's "unet/model.onnx", with its folder.
    [[nodiscard]] QString title() const;

    /// Runs `work` in the background, and reports how writing `path` went.
    void write(const QString& path, const std::function<Result<>(const JobContext&)>& work,
               const std::function<void()>& onWritten = {});

    [[nodiscard]] bool isWriting() const { return std::ranges::any_of(m_writeJobs, &BackgroundJob::isRunning); }
    void reload();

signals:
    void statusChanged(const QString& text);
    void menuRequested(QPoint onScreen);

private:
    void connectNotices();

    Document m_document;
    Autosave m_autosave{m_document};
    NoticeStack* m_notices = new NoticeStack;
    QStackedWidget* m_pages = new QStackedWidget;
    QLabel* m_loading = makeNote("Opening…");
    GraphCanvas* m_canvas;
    std::list<BackgroundJob> m_writeJobs;
};

} // namespace halfscope::ui
