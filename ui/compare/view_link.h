#pragma once

#include "ui/compare/comparison.h"
#include "ui/graph/graph_view.h"

namespace halfscope::ui {

/// Makes each of two views follow the other: its selection always, and while linked its open groups and its camera.
class ViewLink final : public QObject {
    Q_OBJECT

public:
    ViewLink(GraphView& left, GraphView& right, QObject* parent);

    void setComparison(ComparisonPtr comparison);
    void setLinked(bool isLinked);

private:
    /// Whether the comparison is about what both views draw.
    [[nodiscard]] bool isCurrent() const;

    void onSelectionChanged(std::size_t side, Selection::Reveal reveal);
    void onSceneChanged(std::size_t side);
    void onCameraMoved(std::size_t side);

    void follow();
    void followExpansion();
    void followCamera();
    /// From an area of the leader's scene to the same place in the other.
    [[nodiscard]] QPointF shiftAt(const QRectF& area) const;

    std::array<GraphView*, 2> m_views;
    ComparisonPtr m_comparison;
    bool m_isLinked = true;
    std::size_t m_leader = 0; ///< The side that the user last moved.
    /// What the other side does while these are set is our own doing.
    bool m_isFollowing = false;
    bool m_awaitsLayout = false;
    bool m_revealsSelection = false;
    std::array<QSize, 2> m_sizes;
    QPointF m_shift;
    QPointF m_lag;        ///< How far the follower is from its place. It catches up as the leader moves.
    QPointF m_followedTo; ///< The middle of the follower's view, as we left it.
};

} // namespace halfscope::ui
