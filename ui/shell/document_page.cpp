#include "ui/shell/document_page.h"

#include "ui/graph/legend.h"
#include "ui/widgets/html.h"

namespace halfscope::ui {

DocumentPage::DocumentPage(const std::shared_ptr<LayoutService>& layouts)
    : m_view(new GraphView(m_document, layouts)), m_minimap(new Minimap(*m_view)) {
    m_loading->setAlignment(Qt::AlignCenter);
    m_breadcrumbs->setAccessibleName("Breadcrumbs");
    m_breadcrumbs->setTextFormat(Qt::RichText);
    m_breadcrumbs->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    m_breadcrumbs->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_breadcrumbs->setContentsMargins(8, 4, 8, 4);

    auto* graph = new QWidget;
    auto* graphLayout = new QVBoxLayout(graph);
    graphLayout->addWidget(m_breadcrumbs);
    graphLayout->addWidget(m_view, 1);
    graphLayout->addWidget(new Legend(*m_view));
    m_pages->addWidget(m_loading);
    m_pages->addWidget(graph);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_notices);
    layout->addWidget(m_pages, 1);
    for (QVBoxLayout* each : {layout, graphLayout}) {
        each->setContentsMargins({});
        each->setSpacing(0);
    }
    setFocusProxy(m_view);

    connect(new GraphInput(*m_view), &GraphInput::menuRequested, this, &DocumentPage::menuRequested);
    connect(m_view, &GraphView::lookChanged, this, &DocumentPage::showBreadcrumbs);
    connect(&m_document, &Document::analysisChanged, this, [this, graph] {
        if (m_pages->currentWidget() == graph)
            return;
        m_pages->setCurrentWidget(graph);
        if (isVisible())
            m_view->setFocus();
    });
    connect(m_breadcrumbs, &QLabel::linkActivated, this, [this](const QString& link) {
        const ItemId item{link.toUInt()};
        m_document.selection().selectItems(item == rootItem ? std::vector<ItemId>() : std::vector{item},
                                           Selection::Reveal::Yes);
        if (item == rootItem)
            m_view->fit();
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
    connect(m_view, &GraphView::sceneChanged, this, [this] {
        if (m_view->scene() && m_view->scene()->hasFallback)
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

void DocumentPage::showBreadcrumbs() {
    if (!m_document.isLoaded())
        return;
    const Outline& outline = *m_document.analysis().outline;
    const std::vector<ItemId>& items = m_document.selection().current().items;
    QStringList crumbs;
    for (ItemId item = items.empty() ? rootItem : items.front(); item != none<ItemId>;
         item = outline.items[item].parent)
        if (std::ranges::all_of(items, [&](ItemId other) { return outline.contains(item, other); }))
            crumbs.prepend(Html::link(QString::number(static_cast<std::uint32_t>(item)),
                                      (item == rootItem ? title() : titleOf(outline.items[item])).toHtmlEscaped()));
    m_breadcrumbs->clear(); // Or the same text would keep the last theme's link colour.
    // The innermost crumbs matter most, so those after the first give way.
    const auto fits = [&] {
        m_breadcrumbs->setText(crumbs.join(" › "));
        return m_breadcrumbs->sizeHint().width() <= m_breadcrumbs->width();
    };
    for (bool isCut = false; !fits() && crumbs.size() > 3; isCut = true) {
        crumbs.removeAt(isCut ? 2 : 1);
        if (!isCut)
            crumbs.insert(1, "…");
    }
}

} // namespace halfscope::ui
