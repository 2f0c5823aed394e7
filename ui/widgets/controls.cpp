#include "ui/widgets/controls.h"

#include "ui/widgets/qt_text.h"

#include "core/base/text.h"
#include <QToolButton>

namespace halfscope::ui {
namespace {

constexpr int progressSteps = 1000;
constexpr int mostNotices = 4;

void dismiss(QWidget* notice) {
    notice->setParent(nullptr);
    notice->deleteLater();
}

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

NoticeStack::NoticeStack(QWidget* parent) : QWidget(parent) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(1);
}

void NoticeStack::post(Tone tone, const QString& text, const std::vector<Action>& actions) {
    if (texts().contains(text))
        return;
    if (layout()->count() >= mostNotices)
        dismiss(layout()->itemAt(0)->widget());
    auto* notice = new QFrame;
    notice->setObjectName("notice");
    notice->setStyleSheet(QString("#notice { background: rgba(%1, 0.2); border-left: 4px solid rgb(%1); }")
                              .arg(tone == Tone::Error ? "213, 64, 10" : "230, 159, 0"));
    auto* close = new QToolButton;
    close->setText("✕");
    close->setAccessibleName("Dismiss");
    close->setAutoRaise(true);
    connect(close, &QToolButton::clicked, notice, [notice] { dismiss(notice); });
    QHBoxLayout* row = makeRow({makeNote(text), close});
    for (const auto& [label, action] : actions) {
        row->insertWidget(row->count() - 1, makeButton(label, notice, [notice, action] {
                              dismiss(notice);
                              action();
                          }));
    }
    row->setContentsMargins(12, 4, 4, 4);
    notice->setLayout(row);
    layout()->addWidget(notice);
}

QStringList NoticeStack::texts() const {
    QStringList texts;
    for (const QLabel* label : findChildren<QLabel*>())
        texts << label->text();
    return texts;
}

void NoticeStack::clear() {
    while (layout()->count() > 0)
        dismiss(layout()->itemAt(0)->widget());
}

} // namespace halfscope::ui
