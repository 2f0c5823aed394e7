#pragma once

#include "core/findings/depth_profile.h"
#include "ui/widgets/plot_style.h"

namespace halfscope::ui {

/// The picture inside a DepthStrip. It draws what it is told, and knows no document.
class DepthChart final : public QCustomPlot {
public:
    /// Its nodes are those of the profile's model.
    struct Content {
        DepthProfilePtr profile;
        const HalfFormat* format = &float16;
        double threshold = 0;
        /// Each node's relative error, negative where that is unknown. Empty with no verification.
        IdVector<NodeId, float> errors;
    };

    /// What changes with each move of the pointer or the camera. It has a buffer of its own.
    struct Overlay {
        std::vector<QCPRange> inSight;
        std::vector<QCPRange> selected;
        const DepthPoint* selectedPoint = nullptr;
        const DepthPoint* hovered = nullptr;
        QString readout;
        std::optional<QCPRange> dragged;
        bool showsThreshold = false;
    };

    /// A stretch of one section, a few dozen pixels wide, with its points.
    struct Bin {
        QCPRange span;
        std::span<const DepthPoint> points;
    };

    explicit DepthChart(QWidget* parent);

    /// The overlay's points are dropped, since they belong to the earlier profile.
    void setContent(Content content, bool keepsScale);
    [[nodiscard]] const Content& content() const { return m_content; }
    void setThreshold(double threshold);
    void setSpan(QCPRange span);
    [[nodiscard]] QCPRange span() const { return xAxis->range(); }

    Overlay& overlay() { return m_overlay; }
    void redrawOverlay();

    [[nodiscard]] const std::vector<Bin>& bins() const { return m_bins; }
    /// In pixels. A mask or an infinity is in the lane above the axes.
    [[nodiscard]] QPointF placeOf(const DepthPoint& point) const;
    /// The jumps that have a label, with its place.
    [[nodiscard]] const std::vector<std::pair<const Jump*, QRectF>>& jumpLabels() const { return m_jumpLabels; }

protected:
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    /// A name in the margin, beside what it names.
    struct Caption {
        QString text;
        QColor colour;
        double level = 0;
    };

    void fitScale();
    void rebuild();
    void fillBins();
    void addBand(float DepthPoint::* peak, bool isGhost);
    void addStreams(float DepthPoint::* peak, bool isGhost);
    void addErrors();
    [[nodiscard]] bool hidesStream(const QRectF& place) const;
    [[nodiscard]] std::optional<QRectF> findRoomFor(const Jump& jump) const;
    void placeJumpLabels();
    [[nodiscard]] double levelOf(double magnitude) const;
    [[nodiscard]] double laneLevel() const;

    // These are in depth_painting.cpp.
    void paintBackdrop(QPainter& painter) const;
    void paintSectionNames(QPainter& painter) const;
    void paintMarks(QPainter& painter) const;
    void paintJumps(QPainter& painter) const;
    void paintCaptions(QPainter& painter) const;
    void paintOverlay(QPainter& painter) const;

    Theme m_theme;
    Content m_content;
    Overlay m_overlay;
    std::vector<Bin> m_bins;
    std::vector<Caption> m_captions;
    std::vector<std::pair<const Jump*, QRectF>> m_jumpLabels;
};

} // namespace halfscope::ui
