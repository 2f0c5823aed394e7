#pragma once

#include "ui/document/document.h"
#include "ui/widgets/controls.h"

#include <QLineEdit>
#include <QMenu>

namespace halfscope::ui {

/// Says whether the conversion works, and offers the one thing to do next.
class VerdictBar final : public QWidget {
    Q_OBJECT

public:
    /// `suffix` follows "Check" and "Export" on the buttons.
    explicit VerdictBar(const QString& suffix = {});

    /// With `progress`, a run is under way. With `takesPrompts`, a field asks for one until the plan is proven.
    void showStanding(const Standing& standing, const std::optional<Progress>& progress, bool takesPrompts,
                      const InputChoice& inputs);
    [[nodiscard]] const Standing& standing() const { return m_standing; }
    /// For what is needed less often.
    [[nodiscard]] QMenu& menu() const { return *m_menu; }
    /// The symbol's tool tip.
    void setNote(const QString& note);

    /// Each first adds the prompt that has been typed, if there is one.
    void requestCheck();
    void requestExport();

signals:
    void edited(const QString& title, const ProjectEdit& edit);
    void checkRequested();
    void exportRequested();
    void cancelRequested();
    void nodeRequested(const std::string& id);

protected:
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void takePrompt();
    void showHeadline();
    void showButtons();

    Standing m_standing;
    std::optional<Progress> m_progress;
    QWidget* m_symbol = new QWidget;
    QLabel* m_headline = new QLabel;
    ElidedLabel* m_detail = new ElidedLabel;
    QLineEdit* m_prompt = new QLineEdit;
    QPushButton* m_check;
    QPushButton* m_export;
    QPushButton* m_cancel;
    QMenu* m_menu = new QMenu(this);
};

/// A symbol and a colour for each state, so that neither has to be told from the other alone.
Symbol symbolOf(Standing::State state);
QColor colorOf(Standing::State state, const QPalette& palette);

} // namespace halfscope::ui
