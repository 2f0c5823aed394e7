#pragma once

// Small widgets that several panels use.

#include "core/base/job.h"

#include <QFrame>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QVBoxLayout>

#include <QComboBox>
#include <QDoubleSpinBox>
#include <functional>
#include <optional>
#include <variant>

namespace halfscope::ui {

/// Wrapped, selectable text that is never taken for markup.
QLabel* makeNote(const QString& text = {});
QPushButton* makeButton(const QString& text, QObject* context, std::function<void()> onClick);
/// The first widget takes the spare width.
QHBoxLayout* makeRow(std::initializer_list<QWidget*> widgets);

QComboBox* makeChoice(const QString& name, const QStringList& items);

/// A page with no margins. The part at `stretched` takes the spare height.
QWidget* makeColumn(std::initializer_list<std::variant<QWidget*, QLayout*>> parts, int stretched);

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

/// Messages above the graph. They never stop the user's work, as a dialog would.
class NoticeStack final : public QWidget {
    Q_OBJECT

public:
    enum class Tone : std::uint8_t { Warning, Error };

    explicit NoticeStack(QWidget* parent = nullptr);

    /// A button's text, and what it does besides dismissing the notice.
    using Action = std::pair<QString, std::function<void()>>;

    void post(Tone tone, const QString& text, const std::vector<Action>& actions = {});
    [[nodiscard]] QStringList texts() const;
    void clear();
};

} // namespace halfscope::ui
