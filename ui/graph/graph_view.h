#pragma once

#include "core/explore/trace.h"
#include "ui/document/document.h"
#include "ui/graph/camera.h"
#include "ui/graph/captions.h"
#include "ui/graph/layout_service.h"

#include <QWidget>

namespace halfscope::ui {

/// Shows a document's graph: which groups are open, where the camera is, and what is traced.
/// GraphInput turns the mouse and keys into calls on it.
class GraphView final : public QWidget {
    Q_OBJECT

public:
    GraphView(Document& document, std::shared_ptr<LayoutService> layouts, QWidget* parent = nullptr);

    [[nodiscard]] Document& document() const { return m_document; }
    /// Null until the first layout is done, and for a moment after the outline changes.
    [[nodiscard]] const Scene* scene() const;
    /// Only while there is a scene.
    [[nodiscard]] ScenePtr sharedScene() const { return m_scene; }
    [[nodiscard]] Look look() const;
    /// Whether the picture shows all that was asked for.
    [[nodiscard]] bool isSettled() const { return isDrawn() && !m_workJob.isRunning(); }
    /// The same, but for the sizes of tensors that only inference can tell. Those follow the first picture.
    [[nodiscard]] bool isDrawn() const { return scene() && m_document.isSettled() && !m_layoutJob.isRunning(); }

    [[nodiscard]] const Camera& camera() const { return m_camera; }
    [[nodiscard]] QRectF visibleArea() const { return m_camera.toScene(QRectF(rect())); }
    void setCamera(const Camera& camera);
    void panBy(QPointF pixels);
    void zoomBy(double factor, QPointF around);
    void centreOn(QPointF inScene);
    void fit();
    /// The drawn nodes in and below the boxes that are in sight, ascending. It takes a millisecond for a large model.
    [[nodiscard]] std::vector<NodeId> nodesInSight() const;

    /// The group's point at `pinned`, in the widget, stays where it is. A stack's layer opens beside it, in place of
    /// any other.
    void setExpanded(ItemId group, bool expanded, bool recursively = false, std::optional<QPointF> pinned = {});
    void setAllExpanded(bool expanded);
    [[nodiscard]] const Expansion& expansion() const { return m_expansion; }
    /// Opens and closes many groups at once, and leaves the camera to the caller.
    void setExpansion(Expansion expansion) {
        m_expansion = std::move(expansion);
        relayout([] {});
    }

    [[nodiscard]] ColorMode colorMode() const { return m_colorMode; }
    void setColorMode(ColorMode mode);
    /// Replaces the colour mode and its legend; nothing brings them back. Set them anew when another model is drawn.
    void setMarks(std::optional<Marks> marks);
    [[nodiscard]] bool hasMarks() const { return m_marks.has_value(); }
    [[nodiscard]] std::vector<Swatch> legend() const { return m_marks ? m_marks->legend : legendOf(m_colorMode); }
    /// Fades all that the selection does not reach in that direction. Nothing ends the tracing.
    void setTrace(std::optional<Direction> direction);
    [[nodiscard]] bool isTracing() const { return m_traced.has_value(); }

    /// Highlights a wire or a stub; nothing ends that.
    void setHovered(const Connection* connection);
    /// Selects the connection's first tensor.
    void follow(const Connection& connection);
    /// The connection by which the selected tensor was chosen, or else any that carries it. Null if there is none.
    [[nodiscard]] const Connection* followed() const;

signals:
    void sceneChanged();
    void lookChanged();
    void cameraMoved();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void onAnalysisChanged(bool isNewOutline);
    void onSelectionChanged(Selection::Reveal reveal);
    /// Lays the graph out again, then calls `moveCamera`.
    void relayout(const std::function<void()>& moveCamera);
    void relayoutAround(ItemId stack);
    void findSizes();
    /// Without the strip that the legend covers.
    [[nodiscard]] QSizeF clearSize() const;
    void frameForReading();
    void scrollTo(ItemId item);
    void afterCameraMove();
    void afterLookChange();

    Document& m_document;
    std::shared_ptr<LayoutService> m_layouts;
    BoxStyle m_style;
    Expansion m_expansion;
    ScenePtr m_scene;
    Camera m_camera;
    bool m_isFramed = false; ///< The user has not moved the camera, so a resize frames the graph again.
    ColorMode m_colorMode = ColorMode::Risk;
    std::optional<Marks> m_marks;
    ItemMarks m_itemMarks;
    std::vector<ItemId> m_shownSelection;
    std::optional<IdVector<ItemId, bool>> m_traced;
    std::optional<Connection> m_hovered;
    std::optional<Connection> m_followed;
    LazyWorkPtr m_askedWork;
    WorkPtr m_work;
    BackgroundJob m_layoutJob;
    BackgroundJob m_workJob;
};

} // namespace halfscope::ui
