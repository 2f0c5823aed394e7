#pragma once

#include "ui/graph/minimap.h"

namespace halfscope::ui {

class Breadcrumbs;
class Legend;
class ViewControls;

/// The whole graph area: the view with its mouse and keys, and the breadcrumbs, legend and buttons that float on it.
/// It must be deleted before the document.
class GraphCanvas final : public QWidget {
    Q_OBJECT

public:
    GraphCanvas(Document& document, std::shared_ptr<LayoutService> layouts, QWidget* parent = nullptr);

    [[nodiscard]] GraphView& view() const { return *m_view; }
    [[nodiscard]] Minimap& minimap() const { return *m_minimap; }

signals:
    void menuRequested(QPoint onScreen);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void placeOverlays();

    GraphView* m_view;
    Minimap* m_minimap;
    Breadcrumbs* m_breadcrumbs;
    Legend* m_legend;
    ViewControls* m_controls;
};

} // namespace halfscope::ui
