#pragma once

#include "core/findings/finding.h"

#include <QAbstractButton>
#include <QLabel>
#include <QPushButton>

namespace halfscope::ui {

/// One finding, with its remedy. It only reports what the user does.
class FindingCard final : public QWidget {
    Q_OBJECT

public:
    explicit FindingCard(QWidget* parent = nullptr);

    void setFinding(const Finding& finding);
    /// Takes its figures away until the next setFinding(), since the plan is changing.
    void markOutOfDate();
    void setChosen(bool isChosen);

signals:
    void chosen();
    void nodeChosen(NodeId node);
    void remedySwitched(bool isOn);
    void previewRequested();
    void stepRequested(int steps);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    class Link;

    void showRemedy(const Remedy& remedy);
    void restyle();

    Finding::State m_state = Finding::State::Kept;
    NodeId m_origin = none<NodeId>;
    NodeId m_first = none<NodeId>;
    bool m_isChosen = false;
    bool m_isOutOfDate = false;
    QLabel* m_standing;
    QLabel* m_title;
    QLabel* m_sentence;
    QLabel* m_cost;
    Link* m_originLink;
    Link* m_firstLink;
    QAbstractButton* m_switch;
    QPushButton* m_fix;
    QPushButton* m_preview;
};

} // namespace halfscope::ui
