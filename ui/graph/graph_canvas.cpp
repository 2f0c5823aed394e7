#include "ui/graph/graph_canvas.h"

#include "ui/graph/breadcrumbs.h"
#include "ui/graph/graph_input.h"
#include "ui/graph/legend.h"
#include "ui/graph/view_controls.h"

#include <QVBoxLayout>

namespace halfscope::ui {

GraphCanvas::GraphCanvas(Document& document, std::shared_ptr<LayoutService> layouts, QWidget* parent)
    : QWidget(parent), m_view(new GraphView(document, std::move(layouts))), m_minimap(new Minimap(*m_view)),
      m_breadcrumbs(new Breadcrumbs(*m_view)), m_legend(new Legend(*m_view)), m_controls(new ViewControls(*m_view)) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_view);
    setFocusProxy(m_view);
    connect(new GraphInput(*m_view), &GraphInput::menuRequested, this, &GraphCanvas::menuRequested);
    connect(m_view, &GraphView::lookChanged, this, &GraphCanvas::placeOverlays);
}

void GraphCanvas::placeOverlays() {
    const QSize controls = m_controls->sizeHint();
    m_controls->setGeometry(
        {QPoint(width() - controls.width() - gridStep, height() - controls.height() - gridStep), controls});
    const QSize legend = m_legend->sizeWithin(m_controls->x() - (2 * gridStep));
    m_legend->setGeometry({QPoint(gridStep, height() - legend.height() - gridStep), legend});
}

void GraphCanvas::resizeEvent(QResizeEvent* /*event*/) {
    placeOverlays();
    m_breadcrumbs->refresh();
}

} // namespace halfscope::ui
