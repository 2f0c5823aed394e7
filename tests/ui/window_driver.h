#pragma once

#include "tests/fixtures.h"
#include "ui/shell/main_window.h"

#include <QApplication>
#include <QSpinBox>
#include <QTest>
#include <QTreeView>

namespace halfscope::test {

/// Uses the real window as a person does. What it cannot find, or waits for in vain, fails the test by an exception.
/// Settings and the application's folder are fresh, and every item model is watched by QAbstractItemModelTester.
class WindowDriver {
public:
    explicit WindowDriver(bool testsModels = true);

    /// Closes the window with no questions, and opens another with the same settings.
    void restart();

    [[nodiscard]] const Scratch& scratch() const { return m_scratch; }
    [[nodiscard]] ui::MainWindow& window() const { return *m_window; }
    [[nodiscard]] ui::DocumentPage& page() const;
    [[nodiscard]] ui::Document& document() const { return page().document(); }
    [[nodiscard]] ui::GraphView& view() const { return page().view(); }

    static void waitUntil(const std::function<bool()>& condition, const char* what);
    /// Until all background work has reached the screen.
    void settle() const;

    void drop(const std::vector<std::filesystem::path>& paths) const;
    /// Drops the sample model, saved as model.onnx, and waits for it.
    void openSample() const;
    /// An .npz file with these numbers as the input "x".
    std::filesystem::path writeSample(const std::string& name, const std::vector<double>& numbers) const;

    /// Until no run or export is under way, and all has settled.
    void finishWork() const;
    /// Each of these three waits likewise.
    void runProfile() const;
    void check(const QString& button = "Check") const;
    void exportTo(const std::string& name, const QString& button = "Export…") const;
    /// Opens the dialog, calls `act`, and accepts.
    void editInputs(const std::function<void()>& act) const;
    /// Waits for the results.
    void search(const QString& text) const;
    [[nodiscard]] ui::Standing::State state() const;

    template <typename Widget>
    Widget& find(const QString& accessibleName) const {
        for (const QWidget* part : currentFirst())
            for (Widget* widget : part->findChildren<Widget*>())
                if (widget->accessibleName() == accessibleName)
                    return *widget;
        throw std::runtime_error("no widget is named " + accessibleName.toStdString());
    }

    void press(const QString& buttonText) const;
    /// "Item", or "Menu > Item".
    void choose(const QString& menuText) const;
    /// To the graph, and so to the window's shortcuts.
    void type(const QKeySequence& keys) const;
    /// A check box or a radio button.
    void tick(const QString& text) const;
    void pick(const QString& comboBox, int index) const;

    /// Calls `act` on the next modal dialog of that class.
    template <typename Dialog>
    void onDialog(const std::function<void(Dialog&)>& act) const {
        auto* timer = new QTimer(m_window.get());
        QObject::connect(timer, &QTimer::timeout, timer, [timer, act] {
            if (auto* dialog = qobject_cast<Dialog*>(QApplication::activeModalWidget())) {
                timer->stop();
                act(*dialog);
            }
        });
        timer->start(5);
    }

    /// Answers the next file dialog.
    void onFileDialog(const std::filesystem::path& path) const;
    static void clickCheckBox(QTreeView& table, const QString& rowText);

    [[nodiscard]] ItemId item(const std::string& label) const;
    [[nodiscard]] NodeId node(const std::string& id) const { return document().model().nodeById.at(id); }
    [[nodiscard]] bool isBlocked(const std::string& id) const { return document().plan().nodes[node(id)].isBlocked(); }
    /// In the view's pixels.
    [[nodiscard]] QRect rectOf(ItemId item) const;
    /// The id of the selected node, or the label of the selected item.
    [[nodiscard]] QString selected() const;
    [[nodiscard]] QString notices() const;

private:
    /// The current tab, if there is one, and the window.
    [[nodiscard]] std::vector<const QWidget*> currentFirst() const;
    void watchModels() const;

    Scratch m_scratch;
    bool m_testsModels;
    std::unique_ptr<ui::MainWindow> m_window;
};

inline QString cell(const QTreeView& table, int row, int column) {
    return table.model()->index(row, column).data().toString();
}

} // namespace halfscope::test
