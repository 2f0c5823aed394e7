#pragma once

#include "ui/graph/graph_canvas.h"
#include "ui/panels/sidebar.h"

#include <QSplitter>

namespace halfscope::ui {

class DepthStrip;
class FindingsList;
class InspectorPanel;

/// What a model's tab shows below its bars: the depth strip, the sidebar, the graph and the inspector.
/// It must be deleted before the document.
class ModelView final : public QStackedWidget {
    Q_OBJECT

public:
    ModelView(Document& document, const std::shared_ptr<LayoutService>& layouts, QLineEdit& query);

    [[nodiscard]] GraphCanvas& canvas() const { return *m_canvas; }
    [[nodiscard]] Sidebar& sidebar() const { return *m_sidebar; }
    [[nodiscard]] FindingsList& findings() const { return *m_findings; }
    [[nodiscard]] DepthStrip& strip() const { return *m_strip; }
    [[nodiscard]] bool isSettled() const;

    /// It shows only while there is no depth strip.
    void setMinimapWanted(bool isWanted);
    void revealSourceNode(const std::string& id);
    void focusInspector();

signals:
    void previewRequested();
    void saveWeightRequested(ValueId weight);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void placeInspector();
    void showInspector();

    Document& m_document;
    GraphCanvas* m_canvas;
    DepthStrip* m_strip;
    FindingsList* m_findings;
    Sidebar* m_sidebar;
    InspectorPanel* m_inspector;
    QSplitter* m_columns = new QSplitter(Qt::Horizontal);
    QSplitter* m_side = new QSplitter(Qt::Vertical);
    bool m_wantsMinimap = true;
};

} // namespace halfscope::ui
