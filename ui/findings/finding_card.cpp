#include "ui/findings/finding_card.h"

#include "core/base/brief_text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/qt_text.h"
#include "ui/widgets/theme.h"

#include <QKeyEvent>
#include <QPainter>
#include <QRegularExpression>

namespace halfscope::ui {
namespace {

/// On or off, with its name to the left.
class Switch final : public QAbstractButton {
public:
    Switch() {
        setCheckable(true);
        setFont(fontOf(TypeSize::Small));
        setCursor(Qt::PointingHandCursor);
    }

    [[nodiscard]] QSize sizeHint() const override { return {fontMetrics().horizontalAdvance(text()) + 36, 20}; }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        const Theme theme(palette());
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(theme.faintText);
        painter.drawText(rect(), Qt::AlignVCenter, text());
        const QRectF track(width() - 29, (height() - 15) / 2.0, 27, 15);
        painter.setPen(hasFocus() ? QPen(theme.text, 1.5) : QPen(Qt::NoPen));
        painter.setBrush(isChecked() ? palette().highlight().color() : mix(theme.canvas, theme.text, 0.3F));
        painter.drawRoundedRect(track, 7.5, 7.5);
        painter.setPen(Qt::NoPen);
        painter.setBrush(Qt::white);
        painter.drawEllipse(QPointF(isChecked() ? track.right() - 7.5 : track.left() + 7.5, track.center().y()), 5.5,
                            5.5);
    }
};

QString markOf(Finding::State state) {
    using enum Finding::State;
    switch (state) {
    case Breaks: return "✕";
    case NearLimit: return "▲";
    case Slows: return "◆";
    case Unmeasured: return "?";
    case Available: return "○";
    default: return "✓";
    }
}

QColor colourOf(Finding::State state, const Theme& theme) {
    using enum Finding::State;
    switch (state) {
    case Breaks: return theme.danger;
    case NearLimit:
    case Slows: return theme.caution;
    case Unmeasured:
    case Available: return theme.faintText;
    default: return theme.success;
    }
}

QLabel* makeText(const QString& name, const QFont& font, bool wraps) {
    auto* label = new QLabel;
    label->setAccessibleName(name);
    label->setTextFormat(Qt::PlainText);
    label->setFont(font);
    label->setWordWrap(wraps);
    if (wraps) // A long name must not widen the sidebar.
        label->setMinimumWidth(1);
    return label;
}

void setInk(QWidget& widget, const QColor& colour) {
    QPalette palette;
    palette.setColor(QPalette::WindowText, colour);
    widget.setPalette(palette);
    widget.setForegroundRole(QPalette::WindowText); // Or it follows the background of what holds the list.
}

} // namespace

/// "Born in layers.11 › mlp ×230". The name is cut in the middle, and the rest never.
class FindingCard::Link final : public QAbstractButton {
public:
    Link() {
        setFont(fontOf(TypeSize::Small));
        setCursor(Qt::PointingHandCursor);
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    }

    void setParts(const QString& lead, const QString& name, const QString& figure) {
        m_lead = lead + ' ';
        m_name = name;
        m_figure = figure;
        setAccessibleName((m_lead + name + ' ' + figure).trimmed());
        setToolTip(plainToolTip(accessibleName()));
        update();
    }

    [[nodiscard]] QSize sizeHint() const override { return {0, 2 * gridStep}; }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        const Theme theme(palette());
        QPainter painter(this);
        const int indent = fontMetrics().horizontalAdvance(m_lead);
        painter.setPen(theme.faintText);
        painter.drawText(rect(), Qt::AlignVCenter, m_lead);
        QFont face = fontOf(TypeSize::Small, m_figure.isEmpty() ? QFont::Normal : QFont::DemiBold);
        face.setUnderline(hasFocus() || underMouse());
        const QFontMetrics metrics(face);
        const QString tail = m_figure.isEmpty() ? "" : ' ' + m_figure;
        painter.setFont(face);
        painter.setPen(theme.accent);
        painter.drawText(
            rect().adjusted(indent, 0, 0, 0), Qt::AlignVCenter,
            metrics.elidedText(m_name, Qt::ElideMiddle, width() - indent - metrics.horizontalAdvance(tail) - 1) + tail);
    }

private:
    QString m_lead;
    QString m_name;
    QString m_figure;
};

FindingCard::FindingCard(QWidget* parent)
    : QWidget(parent), m_standing(makeText("State", fontOf(TypeSize::Small, QFont::DemiBold), false)),
      m_title(makeText("Cause", fontOf(TypeSize::Body, QFont::DemiBold), true)),
      m_sentence(makeText("Explanation", fontOf(TypeSize::Small), true)),
      m_cost(makeText("Cost", fontOf(TypeSize::Small), true)), m_originLink(new Link), m_firstLink(new Link),
      m_switch(new Switch), m_fix(makeButton("Fix", this, [this] { emit remedySwitched(true); })),
      m_preview(makeButton("Preview", this, [this] { emit previewRequested(); })) {
    setFocusPolicy(Qt::StrongFocus);
    auto* footer = new QHBoxLayout;
    footer->setSpacing(gridStep / 2);
    footer->addWidget(m_standing);
    footer->addStretch();
    for (QAbstractButton* button : std::initializer_list<QAbstractButton*>{m_preview, m_fix, m_switch}) {
        button->setFont(fontOf(TypeSize::Small));
        button->setFixedHeight(rowHeight - 2);
        footer->addWidget(button);
    }
    footer->addStrut(rowHeight - 2);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(12, gridStep, 10, 6);
    layout->setSpacing(2);
    for (QWidget* part : std::initializer_list<QWidget*>{m_title, m_sentence, m_originLink, m_firstLink, m_cost})
        layout->addWidget(part);
    layout->addLayout(footer);
    for (Link* link : {m_originLink, m_firstLink})
        link->setAttribute(Qt::WA_Hover);
    connect(m_originLink, &Link::clicked, this, [this] { emit nodeChosen(m_origin); });
    connect(m_firstLink, &Link::clicked, this, [this] { emit nodeChosen(m_first); });
    connect(m_switch, &QAbstractButton::clicked, this, &FindingCard::remedySwitched);
}

void FindingCard::setFinding(const Finding& finding) {
    m_state = finding.state;
    m_origin = finding.origin;
    m_first = finding.first;
    m_isOutOfDate = false;
    setAccessibleName(toQt(finding.title));
    setAccessibleDescription(toQt(formatted("{}. {}", finding.describeState(), finding.sentence)));
    m_title->setText(toQt(finding.title));
    static const QRegularExpression unit(R"((\d) (M|G|T|ms)\b)");
    m_sentence->setText(toQt(finding.sentence).replace(unit, "\\1\u00A0\\2")); // No line ends inside a number.
    m_standing->setText(markOf(finding.state) + ' ' + toQt(finding.describeState()));
    m_cost->setText(toQt(finding.describeCost()));
    m_cost->setVisible(!m_cost->text().isEmpty());

    const bool isRisk = finding.first != none<NodeId>;
    m_originLink->setParts(isRisk ? "Born in" : "See", toQt(asTrail(finding.place)),
                           finding.jump ? toQt(finding.jump->describeFactor()) : "");
    m_originLink->setVisible(finding.origin != none<NodeId>);
    m_firstLink->setParts("First at", toQt(asTrail(finding.firstPlace)), "");
    m_firstLink->setVisible(isRisk && finding.first != finding.origin);
    showRemedy(finding.remedy);
    m_preview->setVisible(finding.cause == Finding::Cause::Fusions);
    m_preview->setAccessibleName("Preview the fusions");
    restyle();
}

void FindingCard::showRemedy(const Remedy& remedy) {
    const bool isSwitch = remedy.kind == Remedy::Kind::KeepInFloat32 || remedy.isOn;
    const bool isButton = !isSwitch && remedy.kind != Remedy::Kind::None;
    if ((m_switch->hasFocus() && !isSwitch) || (m_fix->hasFocus() && !isButton))
        setFocus();
    QString word = "float32";
    QString name = "Keep in float32";
    if (remedy.kind == Remedy::Kind::Rescale)
        word = name = "Rescale";
    else if (remedy.kind == Remedy::Kind::Fuse)
        word = name = "Fuse";
    else if (remedy.kind == Remedy::Kind::DropRules)
        word = name = "Release";
    m_switch->setText(word);
    m_switch->setChecked(remedy.isOn);
    m_switch->setVisible(isSwitch);
    m_switch->updateGeometry();
    m_fix->setText(remedy.kind == Remedy::Kind::DropRules ? word : "Fix");
    m_fix->setVisible(isButton);
    for (QPushButton* button : {m_fix, m_preview})
        button->setFixedWidth(button->fontMetrics().horizontalAdvance(button->text()) + (3 * gridStep));
    for (QAbstractButton* button : std::initializer_list<QAbstractButton*>{m_switch, m_fix}) {
        button->setAccessibleName(name + ": " + m_title->text());
        button->setToolTip(name);
    }
}

void FindingCard::markOutOfDate() {
    m_isOutOfDate = true;
    m_standing->setText("Updating…");
    m_cost->setText("…");
    static const QRegularExpression count(R"(\b\d[\d,.]*\b)");
    if (m_first == none<NodeId>) // What was measured stays true.
        for (QLabel* label : {m_title, m_sentence})
            label->setText(label->text().replace(count, "…"));
    restyle();
}

void FindingCard::setChosen(bool isChosen) {
    m_isChosen = isChosen;
    update();
}

void FindingCard::restyle() {
    const Theme theme(palette());
    setInk(*m_sentence, mix(theme.text, theme.faintText, 0.5F));
    setInk(*m_cost, theme.faintText);
    setInk(*m_standing, m_isOutOfDate ? theme.faintText : colourOf(m_state, theme));
    update();
}

void FindingCard::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    const bool breaks = m_state == Finding::State::Breaks && !m_isOutOfDate;
    QColor outline = breaks ? theme.danger : theme.hairline;
    if (m_isChosen || hasFocus())
        outline = theme.accent;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(outline, hasFocus() ? 2 : 1));
    painter.setBrush(breaks ? mix(theme.canvas, theme.danger, 0.07F) : theme.canvas);
    const double inset = painter.pen().widthF() / 2;
    painter.drawRoundedRect(QRectF(rect()).adjusted(inset, inset, -inset, -inset), 6, 6);
}

void FindingCard::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton)
        emit chosen();
}

void FindingCard::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
    case Qt::Key_Up: emit stepRequested(-1); break;
    case Qt::Key_Down: emit stepRequested(1); break;
    case Qt::Key_Return:
    case Qt::Key_Enter: emit chosen(); break;
    default: QWidget::keyPressEvent(event);
    }
}

void FindingCard::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        restyle();
    QWidget::changeEvent(event);
}

} // namespace halfscope::ui
