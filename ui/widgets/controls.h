#pragma once

// Small widgets that several panels use.

#include "core/base/job.h"
#include "ui/widgets/icons.h"

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFrame>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QToolButton>
#include <QVBoxLayout>
#include <functional>
#include <optional>
#include <variant>

namespace halfscope::ui {

/// Wrapped, selectable text that is never taken for markup.
QLabel* makeNote(const QString& text = {});
QPushButton* makeButton(const QString& text, QObject* context, std::function<void()> onClick);
/// `name` is its tool tip too.
QToolButton* makeIconButton(Symbol symbol, const QString& name, QObject* context, std::function<void()> onClick);
/// In the colour of hints.
QLabel* makeHint(const QString& text = {});
/// Each as a sentence on a line of its own, in the colour of caution. With none, the label hides.
void showWarnings(QLabel& label, const std::vector<std::string>& warnings);
/// The first widget takes the spare width.
QHBoxLayout* makeRow(std::initializer_list<QWidget*> widgets);

QComboBox* makeChoice(const QString& name, const QStringList& items);

/// A page with no margins. The part at `stretched` takes the spare height.
QWidget* makeColumn(std::initializer_list<std::variant<QWidget*, QLayout*>> parts, int stretched);

/// One line of plain text, cut short where it does not fit. Its tool tip then has all of it.
class ElidedLabel final : public QLabel {
public:
    explicit ElidedLabel(Qt::TextElideMode mode = Qt::ElideRight);

    [[nodiscard]] QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }
    /// If set, a part between two of these is left out whole, from the end, so that no number is cut.
    void setSeparator(const QString& separator) { m_separator = separator; }
    [[nodiscard]] QString shownText() const;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    Qt::TextElideMode m_mode;
    QString m_separator;
};

/// For numbers of any size: it shows "0.001" and "2.5e+38", and steps by factors.
class MagnitudeBox final : public QDoubleSpinBox {
    Q_OBJECT

public:
    MagnitudeBox(const QString& name, double least, double most);

    [[nodiscard]] QString textFromValue(double value) const override;
    [[nodiscard]] double valueFromText(const QString& text) const override;
    QValidator::State validate(QString& text, int& position) const override;
    [[nodiscard]] QSize sizeHint() const override;
    [[nodiscard]] QSize minimumSizeHint() const override { return sizeHint(); }
};

/// A running job's stage, progress and Cancel button. It is hidden while no job runs.
class ProgressRow final : public QWidget {
    Q_OBJECT

public:
    explicit ProgressRow(QWidget* parent = nullptr);

    void setProgress(const std::optional<Progress>& progress);

signals:
    void cancelRequested();

private:
    QLabel* m_stage;
    QProgressBar* m_bar;
};

} // namespace halfscope::ui
