#include "ui/shell/document_page.h"

namespace halfscope::ui {

DocumentPage::DocumentPage(const std::shared_ptr<LayoutService>& layouts)
    : m_canvas(new GraphCanvas(m_document, layouts)) {
    m_loading->setAlignment(Qt::AlignCenter);
    m_pages->addWidget(m_loading);
    m_pages->addWidget(m_canvas);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_notices);
    layout->addWidget(m_pages, 1);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    setFocusProxy(m_canvas);

    connect(m_canvas, &GraphCanvas::menuRequested, this, &DocumentPage::menuRequested);
    connect(&m_document, &Document::analysisChanged, this, [this] {
        if (m_pages->currentWidget() == m_canvas)
            return;
        m_pages->setCurrentWidget(m_canvas);
        if (isVisible())
            m_canvas->setFocus();
    });
    connectNotices();
}

DocumentPage::~DocumentPage() {
    // Qt would delete the view only after the document that it refers to.
    m_document.blockSignals(true);
    delete m_pages;
}

void DocumentPage::connectNotices() {
    using enum NoticeStack::Tone;
    connect(&m_document.loader(), &SourceLoader::progressed, m_loading,
            [this](const QString& stage) { m_loading->setText(stage + "…"); });
    connect(&m_document, &Document::warned, this,
            [this](const QString& message) { m_notices->post(Warning, message); });
    connect(&m_document, &Document::failed, this, [this](const QString& message) { m_notices->post(Error, message); });
    connect(&m_document.loader(), &SourceLoader::changedOnDisk, this,
            [this] { m_notices->post(Warning, "The model has changed on disk.", {{"Reload", [this] { reload(); }}}); });
    connect(&view(), &GraphView::sceneChanged, this, [this] {
        if (view().scene() && view().scene()->hasFallback)
            m_notices->post(Warning, "Graphviz failed or took too long, so some groups have a simpler layout.");
    });
}

void DocumentPage::reload() {
    m_notices->clear();
    m_document.reload();
}

void DocumentPage::write(const QString& path, const std::function<Result<>(const JobContext&)>& work,
                         const std::function<void()>& onWritten) {
    m_writeJobs.remove_if([](const BackgroundJob& job) { return !job.isRunning(); });
    emit statusChanged("Writing " + path + "…");
    m_writeJobs.emplace_back().replace(work, [this, path, onWritten](const Result<>& result) {
        emit statusChanged(result ? "Wrote " + path : "");
        if (!result)
            emit m_document.failed(sentence(result.error().message));
        else if (onWritten)
            onWritten();
    });
}

QString DocumentPage::title() const {
    const std::filesystem::path& model = m_document.project().model;
    return pathToQt(model.stem() == "model" ? model.parent_path().filename() / model.filename() : model.filename());
}

} // namespace halfscope::ui
