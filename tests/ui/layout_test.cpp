#include "tests/ui/window_driver.h"
#include "ui/findings/findings_list.h"

#include <QHeaderView>
#include <QSignalSpy>
#include <QTextBrowser>

using namespace halfscope;
using namespace halfscope::test;
using namespace halfscope::ui;

namespace {

/// Each cell of the column, at every depth, that is wider than its place.
QStringList cutCells(const QTreeView& table, int column, const QModelIndex& parent = {}) {
    QStringList cut;
    for (int row = 0; row < table.model()->rowCount(parent); ++row) {
        const QModelIndex index = table.model()->index(row, column, parent);
        if (table.sizeHintForIndex(index).width() > table.columnWidth(column))
            cut << index.data().toString();
        cut << cutCells(table, column, index.siblingAtColumn(0));
    }
    return cut;
}

double shareOfGraph(const WindowDriver& driver) {
    const QSize graph = driver.view().size();
    return 1.0 * graph.width() * graph.height() / driver.window().width() / driver.window().height();
}

} // namespace

/// How the window shares out its room, its keys and its messages.
class LayoutTest final : public QObject {
    Q_OBJECT

private slots:
    void theGraphHasHalfOfASmallScreenAndNoNumberIsCut() {
        const WindowDriver driver;
        driver.window().resize(1280, 720);
        driver.openSample();
        QVERIFY(!driver.find<QWidget>("Inspector").isVisible());
        driver.runProfile();
        driver.type(Qt::Key_N);
        QVERIFY(driver.find<QWidget>("Inspector").isVisible() && driver.find<QWidget>("Depth strip").isVisible());
        QCOMPARE(driver.window().size(), QSize(1280, 720));
        QCOMPARE_GE(shareOfGraph(driver), 0.5);

        driver.choose("To the Outline");
        QCOMPARE(cutCells(driver.find<QTreeView>("Outline tree"), 1), QStringList());
        driver.choose("To the Op Types");
        QCOMPARE(cutCells(driver.find<QTreeView>("Op types"), 1), QStringList());
        driver.search("/");
        QCOMPARE(cutCells(driver.find<QTreeView>("Search results"), 1), QStringList());
        driver.choose("Tensors");
        for (const int column : {1, 2, 3})
            QCOMPARE(cutCells(driver.find<QTreeView>("Tensors"), column), QStringList());
    }

    void theWindowFitsHalfOfAFullHdScreen() {
        const WindowDriver driver;
        driver.window().resize(960, 540);
        driver.drop({skeleton("tiny_bert")});
        driver.openSample();
        driver.runProfile();
        driver.type(Qt::Key_N);
        driver.choose("Compare with the Export");
        QCOMPARE(driver.window().size(), QSize(960, 540));
        driver.find<QTabWidget>("Open models").setCurrentIndex(1);
        driver.choose("Conversion");
        QVERIFY(QRect(0, 0, 960, 540).contains(driver.window().findChild<AdvancedWindow*>()->rect()));
    }

    void lettersAreCommandsOnlyInTheGraph() {
        const WindowDriver driver;
        driver.openSample();
        driver.document().selection().selectItems({driver.item("mid_block")});
        driver.choose("To the Outline");
        QTest::keyClicks(QApplication::focusWidget(), "up");
        driver.settle();
        QCOMPARE(driver.selected(), "up_blocks.0");
        QVERIFY(!driver.view().isTracing() && driver.document().undoStack().count() == 0);
    }

    void nestedRowsOfTheOutlineFollowANewProfile() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(R"(g (float[4] x) => (float[4] y) {
            ["/a/b/first"] s = Abs(x) ["/a/b/second"] t = Neg(s) ["/a/third"] u = Abs(t) ["/last"] y = Neg(u) })"),
                     driver.writeSample("small.npz", {1, 2, 3, 4})});
        driver.runProfile();
        driver.choose("To the Outline");
        auto& tree = driver.find<QTreeView>("Outline tree");
        driver.document().selection().selectNodes({driver.node("/a/b/first")});
        driver.settle();
        const QPersistentModelIndex peak = tree.currentIndex().siblingAtColumn(1);
        const QSignalSpy changes(tree.model(), &QAbstractItemModel::layoutChanged);
        QCOMPARE(peak.data().toString(), "4");
        driver.drop({driver.writeSample("large.npz", {1, 2, 3, 1234})});
        driver.runProfile();
        QVERIFY(!changes.empty()); // Without a signal that covers it, the view would keep the old pixels.
        QCOMPARE(peak.data().toString(), "1,234");
    }

    void aBannerGoesWithItsCause() {
        const WindowDriver driver;
        driver.drop({driver.scratch().path("missing.onnx")});
        QVERIFY(driver.notices().contains("missing.onnx"));
        driver.openSample();
        QCOMPARE(driver.notices(), "");
        driver.drop({driver.scratch().path("missing.profile")});
        QVERIFY(driver.notices().contains("missing.profile"));
        driver.runProfile();
        QCOMPARE(driver.notices(), "");
    }

    void theCountOfCopiesFollowsTheFusions() {
        const WindowDriver driver(false);
        driver.drop({skeleton("sdxl_unet")});
        const auto shownCopies = [&] {
            return std::ranges::any_of(driver.page().body().findings().findings(), [](const Finding& finding) {
                return finding.cause == Finding::Cause::Copies && finding.nodes.size() > 50;
            });
        };
        QVERIFY(shownCopies());
        driver.choose("Fusions");
        driver.press("Fuse All");
        driver.settle();
        QVERIFY(!shownCopies());
    }

    void colourBelongsToATab() {
        const WindowDriver driver;
        driver.openSample();
        driver.view().setColorMode(ColorMode::Error);
        driver.drop({skeleton("tiny_bert")});
        QCOMPARE(driver.view().colorMode(), ColorMode::Risk);
        driver.find<QTabWidget>("Open models").setCurrentIndex(0);
        QCOMPARE(driver.view().colorMode(), ColorMode::Error);
    }

    void everyControlHasAName() {
        const WindowDriver driver;
        driver.openSample();
        driver.runProfile();
        driver.choose("Conversion");
        for (const QWidget* widget : driver.window().findChildren<QWidget*>()) {
            const auto* button = qobject_cast<const QAbstractButton*>(widget);
            const bool isQtsOwnPart = widget->focusProxy() || widget->objectName().startsWith("qt_") ||
                                      widget->inherits("QTabBar") || widget->window()->windowType() == Qt::Popup;
            if ((widget->focusPolicy() & Qt::TabFocus) != 0 && !isQtsOwnPart)
                QVERIFY2(!widget->accessibleName().isEmpty() || (button && !button->text().isEmpty()),
                         widget->metaObject()->className());
        }
    }
};

QTEST_MAIN(LayoutTest)
#include "layout_test.moc"
