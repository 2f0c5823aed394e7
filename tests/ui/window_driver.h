#pragma once

#include "tests/fixtures.h"
#include "ui/shell/main_window.h"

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
    void runProfile() const;

    template <typename Widget>
    Widget& find(const QString& accessibleName) const {
        for (Widget* widget : m_window->findChildren<Widget*>())
            if (widget->accessibleName() == accessibleName)
                return *widget;
        throw std::runtime_error("no widget is named " + accessibleName.toStdString());
    }

    void press(const QString& buttonText) const;
    /// "Item", or "Menu > Item".
    void choose(const QString& menuText) const;
    /// To the graph, and so to the window's shortcuts.
    void type(const QKeySequence& keys) const;
    /// Calls `act` on the next modal dialog.
    void onDialog(const std::function<void(QDialog&)>& act) const;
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
    Scratch m_scratch;
    bool m_testsModels;
    std::unique_ptr<ui::MainWindow> m_window;
};

} // namespace halfscope::test
