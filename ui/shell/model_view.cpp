#include "ui/shell/model_view.h"

#include "ui/findings/depth_strip.h"
#include "ui/findings/findings_list.h"
#include "ui/findings/reveal.h"
#include "ui/panels/inspector_panel.h"
#include "ui/widgets/theme.h"

namespace halfscope::ui {
namespace {

constexpr int sideWidth = 35 * gridStep;
/// In a narrower window the inspector goes below the sidebar, so that the graph keeps most of the width.
constexpr int widthForThreeColumns = 1440;

} // namespace

ModelView::ModelView(Document& document, const std::shared_ptr<LayoutService>& layouts, QLineEdit& query)
    : m_document(document), m_canvas(new GraphCanvas(document, layouts)), m_strip(new DepthStrip(m_canvas->view())),
      m_findings(new FindingsList(document)), m_sidebar(new Sidebar(document, m_findings, query)),
      m_inspector(new InspectorPanel(document, *m_strip)) {
    m_side->addWidget(m_sidebar);
    m_columns->addWidget(m_side);
    m_columns->addWidget(m_canvas);
    m_columns->setStretchFactor(1, 1);
    m_columns->setSizes({sideWidth, sideWidth});
    for (QSplitter* splitter : {m_side, m_columns})
        splitter->setChildrenCollapsible(false);
    m_sidebar->setMinimumHeight(3 * rowHeight);
    m_inspector->setMinimumHeight(5 * rowHeight);
    m_inspector->hide();
    placeInspector();

    QLabel* loading = makeHint("Opening…");
    loading->setAlignment(Qt::AlignCenter);
    QWidget* loaded = makeColumn({m_strip, m_columns}, 1);
    loaded->layout()->setSpacing(0);
    addWidget(loading);
    addWidget(loaded);
    setFocusProxy(m_canvas);

    connect(&document.loader(), &SourceLoader::progressed, loading,
            [loading](const QString& stage) { loading->setText(stage + "…"); });
    connect(&document, &Document::analysisChanged, this, [this, loaded] {
        const bool isFirst = currentWidget() != loaded;
        setCurrentWidget(loaded);
        if (isFirst && isVisible())
            m_canvas->setFocus();
        showInspector();
    });
    connect(&document.selection(), &Selection::changed, this, &ModelView::showInspector);
    connect(m_strip, &DepthStrip::profileChanged, this, [this] { setMinimapWanted(m_wantsMinimap); });
    connect(m_findings, &FindingsList::previewRequested, this, &ModelView::previewRequested);
    connect(m_inspector, &InspectorPanel::saveWeightRequested, this, &ModelView::saveWeightRequested);
}

bool ModelView::isSettled() const {
    return m_canvas->view().isSettled() && m_strip->isSettled() && m_findings->isSettled();
}

void ModelView::setMinimapWanted(bool isWanted) {
    m_wantsMinimap = isWanted;
    m_canvas->minimap().setWanted(isWanted && !m_strip->profile());
}

void ModelView::revealSourceNode(const std::string& id) {
    const Model& source = m_document.analysis().sourcePlan()->model();
    if (const auto found = source.nodeById.find(id); found != source.nodeById.end())
        ui::revealSourceNode(m_document, found->second);
}

void ModelView::focusInspector() {
    m_inspector->setFocus();
}

void ModelView::showInspector() {
    const bool hasSelection = m_document.selection().current() != Selected();
    if (hasSelection == !m_inspector->isHidden())
        return;
    m_inspector->setVisible(hasSelection);
    if (hasSelection)
        placeInspector();
}

void ModelView::placeInspector() {
    if (width() < widthForThreeColumns) {
        m_side->addWidget(m_inspector);
        m_side->setSizes({m_side->height() * 9 / 20, m_side->height() * 11 / 20});
    } else {
        const int left = std::max(m_side->width(), sideWidth);
        m_columns->addWidget(m_inspector);
        m_columns->setSizes({left, width() - left - sideWidth, sideWidth});
    }
}

void ModelView::resizeEvent(QResizeEvent* event) {
    QStackedWidget::resizeEvent(event);
    m_strip->setFixedHeight(std::clamp((height() - (20 * gridStep)) / 4 / gridStep, 14, 22) * gridStep);
    if ((width() < widthForThreeColumns) != (m_inspector->parent() == m_side))
        placeInspector();
}

} // namespace halfscope::ui
