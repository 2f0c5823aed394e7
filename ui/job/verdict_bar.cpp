#include "ui/job/verdict_bar.h"

#include "core/base/brief_text.h"
#include "ui/widgets/flat_style.h"
#include "ui/widgets/html.h"
#include "ui/widgets/theme.h"

#include <QEvent>
#include <QPainter>

namespace halfscope::ui {

using State = Standing::State;

Symbol symbolOf(State state) {
    switch (state) {
    case State::Unproven: return Symbol::Caution;
    case State::Works: return Symbol::Good;
    case State::Breaks: return Symbol::Broken;
    case State::OutOfDate: return Symbol::Waiting;
    case State::NotChecked: break;
    }
    return Symbol::Unknown;
}

QColor colorOf(State state, const QPalette& palette) {
    const Theme theme(palette);
    switch (state) {
    case State::Unproven: return theme.caution;
    case State::Works: return theme.success;
    case State::Breaks: return theme.danger;
    case State::OutOfDate:
    case State::NotChecked: break;
    }
    return theme.faintText;
}

VerdictBar::VerdictBar(const QString& suffix)
    : m_check(makeButton("Check" + suffix, this, [this] { requestCheck(); })),
      m_export(makeButton("Export" + suffix + "…", this, [this] { requestExport(); })),
      m_cancel(makeButton("Cancel", this, [this] { emit cancelRequested(); })) {
    setAccessibleName("Verdict bar");
    setFixedHeight(6 * gridStep);
    m_symbol->setFixedSize(3 * gridStep, 3 * gridStep);
    m_headline->setAccessibleName("Verdict");
    m_headline->setFont(fontOf(TypeSize::Title, QFont::DemiBold));
    m_headline->setTextFormat(Qt::RichText);
    m_headline->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_detail->setAccessibleName("Details of the verdict");
    m_detail->setForegroundRole(QPalette::PlaceholderText);
    m_detail->setSeparator(" · ");
    m_prompt->setAccessibleName("Prompt");
    m_prompt->setMinimumWidth(28 * gridStep);
    m_check->setToolTip("Profiles, converts, and compares the result with the original (Ctrl+R)");
    m_export->setToolTip("Checks the plan, unless that is done, and writes it (Ctrl+E)");
    QToolButton* more = makeIconButton(Symbol::More, "More", this, [this] {
        m_menu->popup(mapToGlobal(rect().bottomRight() - QPoint(m_menu->sizeHint().width() + gridStep, 0)));
    });
    connect(m_prompt, &QLineEdit::returnPressed, this, &VerdictBar::requestCheck);
    connect(m_headline, &QLabel::linkActivated, this, [this] { emit nodeRequested(m_standing.brokenNode); });

    auto* words = new QVBoxLayout;
    words->setSpacing(0);
    words->addWidget(m_headline);
    words->addWidget(m_detail);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(2 * gridStep, gridStep / 2, gridStep, gridStep / 2);
    row->addWidget(m_symbol);
    row->addLayout(words, 5);
    row->addWidget(m_prompt, 3);
    for (QWidget* button : std::initializer_list<QWidget*>{m_check, m_export, m_cancel, more})
        row->addWidget(button);
}

void VerdictBar::showStanding(const Standing& standing, const std::optional<Progress>& progress, bool takesPrompts,
                              const InputChoice& inputs) {
    m_standing = standing;
    m_progress = progress;
    const bool wantsPrompt = takesPrompts && !progress && standing.state != State::Works && !inputs.isFromFiles();
    m_prompt->setVisible(wantsPrompt);
    m_prompt->setPlaceholderText(inputs.isRandom() ? "Type a prompt" : "Add another prompt");
    m_detail->setText(progress ? toQt(progress->stage) : standing.detail);
    showHeadline();
    showButtons();
    update();
}

void VerdictBar::showHeadline() {
    const bool isQuiet = m_progress || m_standing.state == State::NotChecked;
    const QColor color = isQuiet ? palette().text().color() : colorOf(m_standing.state, palette());
    const bool hasLink = !m_progress && !m_standing.brokenNode.empty();
    QString markup = m_progress ? "Working…" : m_standing.headline.toHtmlEscaped();
    if (hasLink) {
        const QString name =
            m_headline->fontMetrics().elidedText(toQt(asTrail(m_standing.brokenNode)), Qt::ElideMiddle, 44 * gridStep);
        markup += ' ' + Html::link("node", name.toHtmlEscaped());
    }
    m_headline->setTextInteractionFlags(hasLink ? Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard
                                                : Qt::NoTextInteraction);
    m_headline->setText("<span style='color:" + color.name() + "'>" + markup + "</span>");
}

void VerdictBar::showButtons() {
    const bool works = m_standing.state == State::Works;
    m_check->setVisible(!m_progress && !works);
    m_export->setVisible(!m_progress);
    m_cancel->setVisible(m_progress.has_value());
    m_check->setProperty(FlatStyle::primaryProperty, true);
    m_export->setProperty(FlatStyle::primaryProperty, works);
}

void VerdictBar::setNote(const QString& note) {
    m_symbol->setToolTip(note.isEmpty() ? "" : plainToolTip(note));
}

void VerdictBar::takePrompt() {
    const std::string prompt = m_prompt->text().trimmed().toStdString();
    m_prompt->clear();
    if (prompt.empty())
        return;
    emit edited("Add Prompt", [prompt](Project& project) {
        project.inputs.kind = InputChoice::Kind::Recorded;
        if (std::ranges::count(project.inputs.prompts, prompt) == 0)
            project.inputs.prompts.push_back(prompt);
    });
}

void VerdictBar::requestCheck() {
    takePrompt();
    emit checkRequested();
}

void VerdictBar::requestExport() {
    takePrompt();
    emit exportRequested();
}

void VerdictBar::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    const QColor color = m_progress ? theme.accent : colorOf(m_standing.state, palette());
    const bool isColoured = !m_progress && color != theme.faintText;
    QPainter painter(this);
    painter.fillRect(rect(), mix(theme.canvas, color, isColoured ? 0.08F : 0));
    painter.fillRect(QRect(0, 0, width(), 1), theme.hairline);
    painter.fillRect(QRect(0, height() - 1, width(), 1), theme.hairline);
    paintSymbol(painter, m_progress ? Symbol::Waiting : symbolOf(m_standing.state), m_symbol->geometry(), color);
    if (m_progress && m_progress->total > 0) {
        const double share = static_cast<double>(m_progress->done) / static_cast<double>(m_progress->total);
        painter.fillRect(QRectF(0, height() - 3, width() * share, 3), theme.accent);
    }
}

void VerdictBar::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        showHeadline();
    QWidget::changeEvent(event);
}

} // namespace halfscope::ui
