#include "core/cost/estimate.h"
#include "core/load/load_model.h"
#include "tests/ui/window_driver.h"

#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>
#include <QTextBrowser>

#ifdef Q_OS_WIN
#include <qt_windows.h>
#else
#include <csignal>
#endif

using namespace halfscope;
using namespace halfscope::test;

namespace {

const std::string scores = "/mid_block/attention/MatMul";

/// It runs until it is stopped.
constexpr const char* endless = R"(g (float[64] x) => (float[64] y) <bool go = {1}> {
    y = Loop("", go, x) <body = b (int64 i, bool on, float[64] v) => (bool on2, float[64] w) { on2 = Identity(on) w = Sin(v) }> })";

void startEndlessRun(const WindowDriver& driver) {
    driver.drop({driver.scratch().write(endless)});
    driver.press("Check");
    const auto& progress = driver.document().run().progress();
    WindowDriver::waitUntil([&] { return progress && progress->stage.find("Running") != std::string::npos; },
                            "the run to start");
}

void search(const WindowDriver& driver, const QString& text, int expected) {
    driver.search(text);
    QCOMPARE(driver.find<QTreeView>("Search results").model()->rowCount(), expected);
}

} // namespace

class WorkflowTest final : public QObject {
    Q_OBJECT

private slots:
    void dropProfileToggleUndoExport() {
        const WindowDriver driver;
        driver.openSample();
        QVERIFY(!driver.isBlocked(scores));
        driver.runProfile();
        QVERIFY(driver.isBlocked(scores));

        driver.document().selection().selectNodes({driver.node(scores)});
        QTest::mouseClick(&driver.find<QAbstractButton>("Convert the selection"), Qt::LeftButton);
        driver.settle();
        QVERIFY(!driver.isBlocked(scores));
        driver.type(QKeySequence::Undo);
        QVERIFY(driver.isBlocked(scores));

        driver.document().selection().selectNodes({driver.node("/conv_in/Conv")});
        driver.type(Qt::Key_B);
        driver.exportTo("half.onnx");
        const ModelPtr half = must(loadModel(driver.scratch().path("half.onnx")));
        const auto typeOf = [&](const std::string& id) {
            return half->values[half->nodes[half->nodeById.at(id)].output(0)].type.element;
        };
        QCOMPARE(typeOf("/conv_in/Conv"), ElementType::Float32);
        QCOMPARE(typeOf("/conv_out/Conv"), ElementType::Float16);
        QCOMPARE(static_cast<std::size_t>(std::ranges::count(half->nodes, "Cast", &Node::op)),
                 driver.document().analysis().exportedPlan()->totals.casts);
    }

    void theWelcomePageOffersTheSample() {
        const WindowDriver driver;
        driver.press("Try the Sample");
        driver.settle();
        driver.finishWork();
        QVERIFY(driver.isBlocked(scores) && !driver.document().isModified());
        const Conversion& conversion = *driver.document().analysis().conversion;
        const Comparison times =
            must(compareWithExtremes(*conversion.plan, *conversion.placement, *conversion.result->ranges,
                                     *must(driver.document().analysis().resultWork->get()), {}));
        QCOMPARE_LT(times.planned, times.allFull);
    }

    void aRunCanBeCancelled() {
        const WindowDriver driver;
        startEndlessRun(driver);
        driver.press("Cancel");
        QTRY_VERIFY(!driver.document().run().progress());
        QCOMPARE(driver.notices(), "");
        QVERIFY(!driver.document().source().ranges->run);
    }

    void aCancelledProfileKeepsItsFinishedSamples() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write("g (float[8] x) => (float[8] y) { y = Neg(x) }")});
        driver.editInputs([&] { driver.find<QSpinBox>("Samples").setValue(1'000'000); });
        driver.choose("Profile Only");
        const auto& progress = driver.document().run().progress();
        WindowDriver::waitUntil(
            [&] { return progress && progress->stage.starts_with("Running") && progress->done > 10; },
            "some samples to finish");
        driver.press("Cancel");
        driver.finishWork();
        const auto& run = driver.document().source().ranges->run;
        QVERIFY(run && run->samples > 1 && run->samples < 1'000'000);
    }

    void aKilledRunBecomesAMessage() {
        const WindowDriver driver;
        startEndlessRun(driver);
#ifdef Q_OS_WIN
        // As the Task Manager does it. A killed program only has an exit code there.
        HANDLE child = OpenProcess(PROCESS_TERMINATE, FALSE, static_cast<DWORD>(driver.document().run().processId()));
        QVERIFY(TerminateProcess(child, 1) && CloseHandle(child));
        QTRY_VERIFY(driver.notices().contains("failed with exit code"));
#else
        QCOMPARE(::kill(static_cast<pid_t>(driver.document().run().processId()), SIGKILL), 0);
        QTRY_VERIFY(driver.notices().contains("ended from outside or crashed"));
#endif
    }

    void aGroupIsBlockedByOneRule() {
        const WindowDriver driver;
        driver.openSample();
        QTest::mouseClick(&driver.view(), Qt::LeftButton, {}, driver.rectOf(driver.item("mid_block")).center());
        driver.type(Qt::Key_B);
        QVERIFY((driver.document().project().options.blockList ==
                 BlockList{{{RuleKind::Scope, "mid_block"}, Choice::Block}}));
        QVERIFY(driver.isBlocked(scores));
        driver.type(Qt::Key_B);
        QVERIFY(driver.document().project().options.blockList.empty());
    }

    void anOpTypeIsKeptInTwoClicks() {
        const WindowDriver driver;
        driver.openSample();
        auto& tabs = driver.find<QTabBar>("Sidebar");
        QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(2).center());
        auto& table = driver.find<QTreeView>("Op types");
        QTRY_VERIFY(cell(table, 0, 2).endsWith('%'));
        WindowDriver::clickCheckBox(table, "Softmax");
        driver.settle();
        QVERIFY(driver.isBlocked("/mid_block/attention/Softmax"));
        QTest::mouseClick(&driver.find<QAbstractButton>("Undo"), Qt::LeftButton);
        driver.settle();
        QVERIFY(!driver.isBlocked("/mid_block/attention/Softmax"));
    }

    void searchFindsFiltersAndBlocks() {
        const WindowDriver driver;
        driver.openSample();
        search(driver, "conv_in.weight", 1);
        search(driver, "resize", 2);
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
        QCOMPARE(driver.selected(), "/up_blocks.0/Resize");
        driver.press("Keep All in float32");
        driver.settle();
        QVERIFY(driver.isBlocked("/up_blocks.1/Resize"));
        driver.find<QComboBox>("Search filter").setCurrentText("In float32");
        driver.find<QAbstractButton>("Regular expression").click();
        search(driver, "up_blocks.[1-9]", 1);
    }

    void theInspectorLinksOnAndReadsAWeightOnlyWhenAsked() {
        const WindowDriver driver;
        driver.openSample();
        driver.document().selection().selectNodes({driver.node("/conv_in/Conv")});
        auto& page = driver.find<QTextBrowser>("Details of the selection");
        QVERIFY(page.toPlainText().contains("Runs in float16") && !page.toPlainText().contains("[1, 1, 1, 1]"));
        for (const char* section : {"section:Attributes", "section:Documentation", "section:Tensors"})
            emit page.anchorClicked(QUrl(section));
        QVERIFY(page.toPlainText().contains("[1, 1, 1, 1]") && page.toPlainText().contains("The convolution operator"));

        const QString link =
            QString("value:%1").arg(static_cast<int>(driver.document().model().valueById.at("conv_in.weight")));
        QVERIFY(page.toHtml().contains(link));
        emit page.anchorClicked(QUrl(link));
        QVERIFY(page.toPlainText().contains("16 × 4 × 3 × 3") && !page.toPlainText().contains("Deviation"));
        emit page.anchorClicked(QUrl("statistics"));
        QTRY_VERIFY(page.toPlainText().contains("Deviation\n0.1"));
        QVERIFY(driver.find<QWidget>("Histogram of magnitudes").isVisible());
    }

    void aGroupShowsItsParametersAndOperations() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(R"(g (float[8,2] x) => (float[8,3] y) <float[2,3] w = {1, 2, 3, 4, 5, 6}> {
            ["/a/product"] h = MatMul(x, w) ["/a/flip"] t = Transpose(h) ["/b/flip"] u = Transpose(t) ["/b/last"] y = Abs(u) })")});
        driver.document().selection().selectItems({driver.item("a")});
        const auto& page = driver.find<QTextBrowser>("Details of the selection");
        QTRY_VERIFY2(page.toPlainText().contains("Parameters\n6\nFLOPs\n96"),
                     qPrintable(page.toPlainText().replace('\n', '|')));
    }

    void namesStayText() {
        const WindowDriver driver;
        driver.drop(
            {driver.scratch().write(R"(g (float[2] x) => (float[2] y) { ["<b>bold & <img src=x>"] y = Abs(x) })")});
        driver.document().selection().selectNodes({NodeId{0}});
        QVERIFY(driver.find<QTextBrowser>("Details of the selection").toPlainText().contains("<b>bold & <img src=x>"));
    }
};

QTEST_MAIN(WorkflowTest)
#include "workflow_test.moc"
