#include "ui/widgets/controls.h"

#include "ui/widgets/qt_text.h"
#include "ui/widgets/theme.h"

#include "core/base/text.h"
#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace halfscope::ui {
namespace {

constexpr int progressSteps = 1000;

} // namespace

QLabel* makeNote(const QString& text) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(1); // A long path must not widen the window.
    return label;
}

QPushButton* makeButton(const QString& text, QObject* context, std::function<void()> onClick) {
    auto* button = new QPushButton(text);
    QObject::connect(button, &QPushButton::clicked, context, std::move(onClick));
    return button;
}

QToolButton* makeIconButton(Symbol symbol, const QString& name, QObject* context, std::function<void()> onClick) {
    auto* button = new QToolButton;
    button->setIcon(iconOf(symbol));
    button->setAccessibleName(name);
    button->setToolTip(name);
    button->setAutoRaise(true);
    button->setFixedSize(28, 28);
    if (onClick)
        QObject::connect(button, &QToolButton::clicked, context, std::move(onClick));
    return button;
}

QLabel* makeHint(const QString& text) {
    QLabel* label = makeNote(text);
    label->setForegroundRole(QPalette::PlaceholderText);
    return label;
}

void showWarnings(QLabel& label, const std::vector<std::string>& warnings) {
    QStringList lines;
    for (const std::string& warning : warnings)
        lines << "⚠ " + sentence(warning);
    QPalette colors;
    colors.setColor(QPalette::WindowText, Theme(colors).caution);
    label.setPalette(colors);
    label.setText(lines.join('\n'));
    label.setVisible(!lines.empty());
}

QHBoxLayout* makeRow(std::initializer_list<QWidget*> widgets) {
    auto* row = new QHBoxLayout;
    for (QWidget* widget : widgets)
        row->addWidget(widget, row->count() == 0 ? 1 : 0);
    return row;
}

QComboBox* makeChoice(const QString& name, const QStringList& items) {
    auto* box = new QComboBox;
    box->setAccessibleName(name);
    box->setToolTip(name);
    box->addItems(items);
    return box;
}

QWidget* makeColumn(std::initializer_list<std::variant<QWidget*, QLayout*>> parts, int stretched) {
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    for (const auto& part : parts) {
        if (const auto* widget = std::get_if<QWidget*>(&part))
            layout->addWidget(*widget);
        else
            layout->addLayout(std::get<QLayout*>(part));
    }
    layout->setStretch(stretched, 1);
    return page;
}

ElidedLabel::ElidedLabel(Qt::TextElideMode mode) : m_mode(mode) {
    setTextFormat(Qt::PlainText);
}

QString ElidedLabel::shownText() const {
    QString shown = text();
    const int room = contentsRect().width();
    while (!m_separator.isEmpty() && shown.contains(m_separator) && fontMetrics().horizontalAdvance(shown) > room)
        shown.truncate(shown.lastIndexOf(m_separator));
    return fontMetrics().horizontalAdvance(shown) <= room ? shown : fontMetrics().elidedText(shown, m_mode, room);
}

bool ElidedLabel::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || shownText() == text())
        return QLabel::event(event);
    QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plainToolTip(text()), this);
    return true;
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setPen(palette().color(foregroundRole()));
    painter.drawText(contentsRect(), Qt::AlignVCenter | Qt::TextSingleLine, shownText());
}

MagnitudeBox::MagnitudeBox(const QString& name, double least, double most) {
    setAccessibleName(name);
    setDecimals(12);
    setRange(least, most);
    setStepType(AdaptiveDecimalStepType);
    setKeyboardTracking(false);
}

QString MagnitudeBox::textFromValue(double value) const {
    return toQt(formatNumber(value));
}

double MagnitudeBox::valueFromText(const QString& text) const {
    // What is shown may be rounded, and leaving the box must not change the value.
    return text == textFromValue(value()) ? value() : QString(text).replace(',', '.').toDouble();
}

QValidator::State MagnitudeBox::validate(QString& text, int& /*position*/) const {
    const double number = valueFromText(text);
    return number >= minimum() && number <= maximum() ? QValidator::Acceptable : QValidator::Intermediate;
}

QSize MagnitudeBox::sizeHint() const {
    return {fontMetrics().horizontalAdvance("8.888e+88888"), QDoubleSpinBox::sizeHint().height()};
}

ProgressRow::ProgressRow(QWidget* parent) : QWidget(parent), m_stage(makeNote()), m_bar(new QProgressBar) {
    m_bar->setAccessibleName("Progress");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(makeRow({m_bar, makeButton("Cancel", this, [this] { emit cancelRequested(); })}));
    layout->addWidget(m_stage);
    hide();
}

void ProgressRow::setProgress(const std::optional<Progress>& progress) {
    setVisible(progress.has_value());
    if (!progress)
        return;
    m_stage->setText(toQt(progress->stage));
    m_bar->setMaximum(progress->total > 0 ? progressSteps : 0);
    m_bar->setValue(static_cast<int>(progress->done * progressSteps / std::max<std::uint64_t>(progress->total, 1)));
}

} // namespace halfscope::ui
