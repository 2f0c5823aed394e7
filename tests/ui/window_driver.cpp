#include "tests/ui/window_driver.h"

#include "core/extract/numpy_writing.h"
#include "core/sample/sample_model.h"
#include "ui/document/own_folders.h"
#include "ui/job/inputs_dialog.h"

#include <QAbstractItemModelTester>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QSettings>
#include <QSignalSpy>
#include <QStandardPaths>

namespace halfscope::test {

using namespace ui;

WindowDriver::WindowDriver(bool testsModels) : m_testsModels(testsModels) {
    QCoreApplication::setOrganizationName("Halfscope");
    qputenv("XDG_DATA_HOME", m_scratch.path(".data").string());
    qputenv("XDG_CACHE_HOME", m_scratch.path(".cache").string());
#ifndef Q_OS_LINUX
    // Only Linux reads those variables. Elsewhere Qt has one folder for tests, apart from the user's.
    QStandardPaths::setTestModeEnabled(true);
    std::filesystem::remove_all(ownFolder("").parent_path());
#endif
    QSettings::setDefaultFormat(QSettings::IniFormat);
    QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, pathToQt(m_scratch.path(".settings")));
    restart();
}

void WindowDriver::restart() {
    m_window.reset();
    m_window = std::make_unique<MainWindow>();
    m_window->resize(1366, 768);
    m_window->show();
    if (!QTest::qWaitForWindowActive(m_window.get()))
        throw std::runtime_error("the window did not appear");
}

void WindowDriver::watchModels() const {
    for (const QTreeView* table : m_window->findChildren<QTreeView*>())
        for (QAbstractItemModel* model : {table->model(), table->findChild<QAbstractItemModel*>()})
            if (model && !model->findChild<QAbstractItemModelTester*>())
                new QAbstractItemModelTester(model, model);
}

std::vector<const QWidget*> WindowDriver::currentFirst() const {
    if (const QWidget* tab = m_window->workspace().currentTab())
        return {tab, m_window.get()};
    return {m_window.get()};
}

DocumentPage& WindowDriver::page() const {
    if (!m_window->workspace().current())
        throw std::runtime_error("no model is open: " + notices().toStdString());
    return *m_window->workspace().current();
}

void WindowDriver::waitUntil(const std::function<bool()>& condition, const char* what) {
    const QDeadlineTimer deadline(std::chrono::minutes(3));
    QTimer heartbeat; // Bounds the wait for an event, without adding to the time that a benchmark sees.
    heartbeat.start(50);
    while (!condition()) {
        if (deadline.hasExpired())
            throw std::runtime_error(std::string("waited in vain for ") + what);
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
}

void WindowDriver::settle() const {
    QCoreApplication::processEvents();
    if (m_testsModels)
        watchModels();
    waitUntil([&] { return m_window->workspace().isSettled(); }, "the graph");
    QCoreApplication::processEvents();
}

void WindowDriver::drop(const std::vector<std::filesystem::path>& paths) const {
    QList<QUrl> urls;
    for (const std::filesystem::path& path : paths)
        urls << QUrl::fromLocalFile(pathToQt(path));
    QMimeData data;
    data.setUrls(urls);
    const QPoint middle = m_window->rect().center();
    // The Qt of the Windows programs has only the form that later ones deprecate.
    QT_IGNORE_DEPRECATIONS(QDragEnterEvent enter(middle, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton, {});)
    QDropEvent release(middle, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(m_window.get(), &enter);
    if (!enter.isAccepted())
        throw std::runtime_error("the window refused the drag");
    QCoreApplication::sendEvent(m_window.get(), &release);
    settle();
}

void WindowDriver::openSample() const {
    must(writeSampleModel(m_scratch.path("model.onnx")));
    drop({m_scratch.path("model.onnx")});
}

std::filesystem::path WindowDriver::writeSample(const std::string& name, const std::vector<double>& numbers) const {
    const Array array = must(makeArray(ElementType::Float32, {std::ssize(numbers)}, numbers));
    must(writeNpz(must(File::create(m_scratch.path(name))), {{"x", &array}}));
    return m_scratch.path(name);
}

void WindowDriver::finishWork() const {
    // One step of an export leads to the next, through the event loop.
    do {
        waitUntil([&] { return !m_window->workspace().currentPage()->isWorking(); }, "the run");
        settle();
    } while (m_window->workspace().currentPage()->isWorking());
}

void WindowDriver::runProfile() const {
    choose("Profile Only");
    finishWork();
}

void WindowDriver::check(const QString& button) const {
    press(button);
    finishWork();
}

void WindowDriver::exportTo(const std::string& name, const QString& button) const {
    onFileDialog(m_scratch.path(name));
    press(button);
    finishWork();
}

void WindowDriver::editInputs(const std::function<void()>& act) const {
    onDialog<InputsDialog>([&](InputsDialog& dialog) {
        act();
        dialog.accept();
    });
    choose("Inputs…");
}

void WindowDriver::search(const QString& text) const {
    type(QKeySequence::Find);
    QTest::keyClicks(QApplication::focusWidget(), text);
    QSignalSpy searches(&find<SearchPanel>("Search"), &SearchPanel::searched);
    waitUntil([&] { return !searches.empty(); }, "the results");
}

Standing::State WindowDriver::state() const {
    return m_window->workspace().currentPage()->verdictBar().standing().state;
}

void WindowDriver::tick(const QString& text) const {
    for (QAbstractButton* button : m_window->findChildren<QAbstractButton*>()) {
        if (button->text() == text && button->isCheckable() && button->isVisible()) {
            button->click();
            settle();
            return;
        }
    }
    throw std::runtime_error("nothing to tick says " + text.toStdString());
}

void WindowDriver::pick(const QString& comboBox, int index) const {
    find<QComboBox>(comboBox).setCurrentIndex(index);
    emit find<QComboBox>(comboBox).activated(index);
    settle();
}

void WindowDriver::press(const QString& buttonText) const {
    QCoreApplication::processEvents();
    for (QPushButton* button : m_window->findChildren<QPushButton*>()) {
        if (button->text() == buttonText && !button->visibleRegion().isEmpty() && button->isEnabled()) {
            QTest::mouseClick(button, Qt::LeftButton);
            return;
        }
    }
    throw std::runtime_error("no button to press says " + buttonText.toStdString());
}

void WindowDriver::choose(const QString& menuText) const {
    for (const QWidget* part : currentFirst()) {
        for (QAction* action : part->findChildren<QAction*>()) {
            auto* menu = qobject_cast<QMenu*>(action->parent());
            const QString text = action->text().remove('&');
            if (text != menuText && !(menu && menu->title().remove('&') + " > " + text == menuText))
                continue;
            if (menu)
                emit menu->aboutToShow();
            if (action->isEnabled()) {
                action->trigger();
                settle();
                return;
            }
        }
    }
    throw std::runtime_error("no menu offers " + menuText.toStdString());
}

void WindowDriver::type(const QKeySequence& keys) const {
    m_window->activateWindow();
    waitUntil([&] { return m_window->isActiveWindow(); }, "the focus");
    view().setFocus();
    QTest::keySequence(&view(), keys);
    settle();
}

void WindowDriver::onFileDialog(const std::filesystem::path& path) const {
    onDialog<QFileDialog>([path](QDialog& dialog) {
        dialog.findChild<QLineEdit*>("fileNameEdit")->setText(pathToQt(path));
        dialog.accept();
    });
}

void WindowDriver::clickCheckBox(QTreeView& table, const QString& rowText) {
    const QModelIndexList rows =
        table.model()->match(table.model()->index(0, 0), Qt::DisplayRole, rowText, 1, Qt::MatchExactly);
    if (rows.empty())
        throw std::runtime_error("no row says " + rowText.toStdString());
    table.scrollTo(rows.front());
    const QRect cell = table.visualRect(rows.front());
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, {cell.left() + 9, cell.center().y()});
}

ItemId WindowDriver::item(const std::string& label) const {
    const Outline& outline = *document().analysis().outline;
    ItemId found = none<ItemId>;
    for (const ItemId id : outline.items.ids())
        if ((outline.items[id].label == label || outline.items[id].detail == label) &&
            (found == none<ItemId> || outline.items[id].depth < outline.items[found].depth))
            found = id;
    if (found == none<ItemId>)
        throw std::runtime_error("no box is labelled " + label);
    return found;
}

QRect WindowDriver::rectOf(ItemId item) const {
    return view().camera().toView(view().scene()->boxes[item].rect).toRect();
}

QString WindowDriver::selected() const {
    const Selection& selection = document().selection();
    if (selection.onlyNode() != none<NodeId>)
        return toQt(document().model().nodes[selection.onlyNode()].id);
    QStringList labels;
    for (const ItemId id : selection.current().items)
        labels << toQt(document().analysis().outline->items[id].label);
    return labels.join(' ');
}

QString WindowDriver::notices() const {
    QStringList texts;
    for (const NoticeStack* stack : m_window->findChildren<NoticeStack*>())
        texts << stack->texts();
    return texts.join('\n');
}

} // namespace halfscope::test
