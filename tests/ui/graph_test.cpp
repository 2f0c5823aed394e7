#include "core/base/staged_file.h"
#include "tests/ui/window_driver.h"
#include "ui/graph/scene_builder.h"
#include "ui/graph/wire_painter.h"

#include <QComboBox>
#include <QMenu>

using namespace halfscope;
using namespace halfscope::test;
using namespace halfscope::ui;

namespace {

void drag(QWidget& widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) {
    QTest::mousePress(&widget, Qt::LeftButton, modifiers, from);
    QMouseEvent move(QEvent::MouseMove, to, widget.mapToGlobal(to), Qt::NoButton, Qt::LeftButton, modifiers);
    QCoreApplication::sendEvent(&widget, &move);
    QTest::mouseRelease(&widget, Qt::LeftButton, modifiers, to);
}

void turnWheel(QWidget& widget, QPoint at, Qt::KeyboardModifiers modifiers) {
    QWheelEvent event(at, widget.mapToGlobal(at), {}, {0, 120}, Qt::NoButton, modifiers, Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(&widget, &event);
}

/// From a spot in the box that no text covers.
QColor fillOf(const WindowDriver& driver, const std::string& label) {
    return driver.view().grab().toImage().pixelColor(driver.rectOf(driver.item(label)).topLeft() + QPoint(3, 12));
}

} // namespace

class GraphTest final : public QObject {
    Q_OBJECT

private:
    std::unique_ptr<WindowDriver> m_driver;

    [[nodiscard]] GraphView& view() const { return m_driver->view(); }
    [[nodiscard]] QRect rectOf(const std::string& label) const { return m_driver->rectOf(m_driver->item(label)); }
    [[nodiscard]] bool isOpen(const std::string& label) const { return view().scene()->isOpen(m_driver->item(label)); }
    void click(const std::string& label, Qt::KeyboardModifiers modifiers = {}) const {
        QTest::mouseClick(&view(), Qt::LeftButton, modifiers, rectOf(label).center());
    }

private slots:
    void init() {
        m_driver = std::make_unique<WindowDriver>();
        m_driver->openSample();
    }

    void cleanup() { m_driver.reset(); }

    void graphvizLaysTheGraphOut() {
        QVERIFY(!view().scene()->hasFallback);
        QCOMPARE_GE(view().camera().zoom, Camera::legible);
        QVERIFY(rectOf("down_blocks.0").bottom() < rectOf("mid_block").top() &&
                rectOf("down_blocks.0").right() < rectOf("up_blocks.1").left());
    }

    void dragAndWheelPan() {
        const QRect before = rectOf("mid_block");
        drag(view(), before.center(), before.center() + QPoint(40, -30));
        QCOMPARE(rectOf("mid_block"), before.translated(40, -30));
        QCOMPARE(m_driver->selected(), "");
        turnWheel(view(), before.center(), {});
        QCOMPARE(rectOf("mid_block"), before.translated(40, 60));
        m_driver->type(Qt::Key_Space);
        QVERIFY(view().visibleArea().contains(view().scene()->bounds()));
    }

    void ctrlWheelAndPinchZoomAroundThePointer() {
        const QPoint pointer = rectOf("mid_block").center();
        const QPointF under = view().camera().toScene(pointer);
        const double zoom = view().camera().zoom;
        turnWheel(view(), pointer, Qt::ControlModifier);
        QNativeGestureEvent pinch(Qt::ZoomNativeGesture, QPointingDevice::primaryPointingDevice(), 2, pointer, pointer,
                                  pointer, 0.5, {});
        QCoreApplication::sendEvent(&view(), &pinch);
        QCOMPARE(view().camera().zoom, zoom * 1.2 * 1.5);
        QCOMPARE(view().camera().toScene(pointer), under);
    }

    void aGroupOpensAndClosesUnderThePointer() {
        const QPoint pointer = rectOf("mid_block").center();
        for (const bool opens : {true, false}) {
            QTest::mouseDClick(&view(), Qt::LeftButton, {}, pointer);
            m_driver->settle();
            QCOMPARE(isOpen("mid_block"), opens);
            QCOMPARE(view().scene()->itemAt(view().camera().toScene(pointer)), m_driver->item("mid_block"));
            QVERIFY(!isOpen("attention"));
        }
        QTest::mouseDClick(&view(), Qt::LeftButton, Qt::AltModifier, pointer);
        m_driver->settle();
        QVERIFY(isOpen("attention") && !isOpen("up_blocks.0"));
        m_driver->choose("Expand All");
        QVERIFY(isOpen("up_blocks.0"));
        m_driver->choose("Collapse All");
        QTest::mouseClick(&view(), Qt::LeftButton, {}, rectOf("up_blocks.0").topLeft() + QPoint(8, 8));
        m_driver->settle();
        QVERIFY(isOpen("up_blocks.0") && !isOpen("mid_block"));
    }

    void arrowsFollowEdgesAndHistoryLeadsBack() {
        click("down_blocks.1");
        m_driver->type(Qt::Key_Down);
        QCOMPARE(m_driver->selected(), "mid_block");
        m_driver->type(Qt::Key_Return);
        m_driver->type(Qt::Key_Down);
        m_driver->type(Qt::Key_Down);
        QCOMPARE(m_driver->selected(), "attention");
        m_driver->type(Qt::Key_Up);
        QCOMPARE(m_driver->selected(), "resnets.0");
        m_driver->choose("Back");
        QCOMPARE(m_driver->selected(), "attention");
        m_driver->choose("Forward");
        QCOMPARE(m_driver->selected(), "resnets.0");
        m_driver->type(Qt::Key_Escape);
        QCOMPARE(m_driver->selected(), "");
    }

    void severalAreSelectedByBandOrCtrlClick() {
        drag(view(), rectOf("down_blocks.1").center(), rectOf("mid_block").center(), Qt::ShiftModifier);
        QCOMPARE(m_driver->selected(), "down_blocks.1 mid_block");
        click("down_blocks.1", Qt::ControlModifier);
        click("up_blocks.0", Qt::ControlModifier);
        QCOMPARE(m_driver->selected(), "mid_block up_blocks.0");
    }

    void theOutlineAndBreadcrumbsShareTheSelection() {
        m_driver->choose("To the Outline");
        auto& tree = m_driver->find<QTreeView>("Outline tree");
        click("mid_block");
        QCOMPARE(tree.currentIndex().data().toString(), "mid_block");
        tree.setCurrentIndex(tree.model()->index(1, 0, tree.currentIndex()));
        m_driver->settle();
        QVERIFY(m_driver->selected() == "attention" && isOpen("mid_block"));
        auto& crumbs = m_driver->find<QLabel>("Breadcrumbs");
        QVERIFY(crumbs.text().contains(QRegularExpression("model.onnx.*mid_block.*attention")));
        emit crumbs.linkActivated(QString::number(static_cast<int>(m_driver->item("mid_block"))));
        QCOMPARE(m_driver->selected(), "mid_block");
    }

    void tracingFadesWhatIsNotReached() {
        const auto pictureOf = [&](const std::string& label) {
            return view().grab(rectOf(label).adjusted(4, 4, -4, -4)).toImage();
        };
        const QImage above = pictureOf("down_blocks.0");
        const QImage below = pictureOf("up_blocks.1");
        click("mid_block");
        m_driver->type(Qt::Key_U);
        QVERIFY(pictureOf("down_blocks.0") == above && pictureOf("up_blocks.1") != below);
        m_driver->type(Qt::Key_D);
        QVERIFY(pictureOf("down_blocks.0") != above && pictureOf("up_blocks.1") == below);
        m_driver->type(Qt::Key_Escape);
        QCOMPARE(pictureOf("down_blocks.0"), above);
    }

    void theColouringCanBeChosen() {
        const QColor plain = fillOf(*m_driver, "mid_block");
        m_driver->choose("Op Family");
        QCOMPARE_NE(fillOf(*m_driver, "mid_block"), plain);
        QCOMPARE(fillOf(*m_driver, "mid_block"), fillOf(*m_driver, "down_blocks.0"));
        QVERIFY(m_driver->find<QWidget>("Legend").accessibleDescription().contains("Convolution"));
        m_driver->choose("Dark");
        QCOMPARE_LT(fillOf(*m_driver, "mid_block").lightness(), 100);
        m_driver->drop({skeleton("tiny_bert")});
        QCOMPARE(view().colorMode(), ColorMode::Risk);
    }

    void aFallbackIsSeenInEitherColouring() {
        m_driver->drop({m_driver->scratch().write(
            R"(g (float[2] x) => (float[2] y) { ["/a/0"] p = Abs(x) ["/a/1"] q = Acos(p) ["/b/0"] r = Neg(q) ["/b/1"] y = Abs(r) })",
            "acos.onnx")});
        const auto aboveCorner = [&](const std::string& label) {
            return view().grab(QRect(rectOf(label).topRight() + QPoint(-30, -6), QSize(26, 4))).toImage();
        };
        QVERIFY(aboveCorner("a") != aboveCorner("b"));
        QCOMPARE(summaryOf((*m_driver->document().analysis().facts)[m_driver->item("a")]), "2 nodes");
        m_driver->choose("Placement");
        QVERIFY(fillOf(*m_driver, "a") != fillOf(*m_driver, "b"));
        m_driver->type(QKeySequence::Find);
        m_driver->find<QComboBox>("Search filter").setCurrentText("On the CPU");
        QTRY_COMPARE(m_driver->find<QTreeView>("Search results").model()->index(0, 0).data().toString(), "a › 1");
    }

    void plannedCastsAreOnTheirEdges() {
        const Analysis& analysis = m_driver->document().analysis();
        QStringList targets;
        for (const Wire& wire : view().scene()->wires)
            if (hasCast(analysis, wire))
                targets << toQt(analysis.outline->items[wire.connection.to].label);
        QCOMPARE(targets, QStringList({"Conv", "noise"}));
    }

    void theMinimapAppearsAndMovesTheView() {
        m_driver->type(Qt::Key_Space);
        auto& minimap = m_driver->find<QWidget>("Minimap");
        QVERIFY(!minimap.isVisible());
        m_driver->choose("Expand All");
        QVERIFY(minimap.isVisible() && !view().rect().intersects(rectOf("mid_block")));
        QTest::mouseClick(&minimap, Qt::LeftButton, {}, {minimap.width() / 2, minimap.height() - 5});
        QVERIFY(view().rect().intersects(rectOf("mid_block")));
    }

    void theContextMenuActsOnWhatIsUnderThePointer() {
        const QPoint at = rectOf("conv_in").center();
        // A menu takes a click only once the pointer has left where it was, which Qt must therefore know.
        QTest::mouseMove(view().window()->windowHandle(), view().mapTo(view().window(), at));
        QContextMenuEvent event(QContextMenuEvent::Mouse, at, view().mapToGlobal(at));
        QCoreApplication::sendEvent(&view(), &event);
        auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
        QVERIFY(menu);
        QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(menu->actions()[1]).center());
        m_driver->settle();
        QVERIFY(m_driver->isBlocked("/conv_out/Conv"));
    }

    void aSimplificationIsSwitchedOffAndRemembered() {
        click("conv_in");
        m_driver->choose("Fold Constants and Weights");
        QCOMPARE(m_driver->selected(), "/conv_in/Conv");
        m_driver->restart();
        m_driver->openSample();
        QCOMPARE(m_driver->document().analysis().outline->items[m_driver->item("conv_in.weight")].kind,
                 Item::Kind::Weight);
    }

    void aBrokenHelperFallsBackToASimpleLayout_data() {
        QTest::addColumn<QString>("script");
        QTest::newRow("hangs") << "exec sleep 100";
        QTest::newRow("crashes") << "read line; kill -SEGV $$";
        QTest::newRow("babbles") << "read line; echo '{}'";
    }

    void aBrokenHelperFallsBackToASimpleLayout() {
#ifdef Q_OS_WIN
        QSKIP("The broken helpers are shell scripts.");
#endif
        QFETCH(const QString, script);
        const std::filesystem::path helper = m_driver->scratch().path("helper");
        must(writeWholeFile(helper, "#!/bin/sh\nulimit -c 0\n" + script.toStdString()));
        std::filesystem::permissions(helper, std::filesystem::perms::owner_all);
        LayoutService layouts(pathToQt(helper), std::chrono::milliseconds(200));
        const OutlinePtr outline = m_driver->document().analysis().outline;
        const ScenePtr scene =
            must(buildScene(outline, Expansion(outline->items.size(), true), BoxStyle(view().font()), layouts, {}));
        QVERIFY(scene->hasFallback);
        for (const Item& group : outline->items)
            for (std::size_t index = 1; index < group.children.size(); ++index)
                QVERIFY(
                    !scene->boxes[group.children[index - 1]].rect.intersects(scene->boxes[group.children[index]].rect));
    }
};

QTEST_MAIN(GraphTest)
#include "graph_test.moc"
