#include "core/base/file.h"
#include "core/load/load_model.h"
#include "tests/ui/window_driver.h"

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLineEdit>
#include <QTextBrowser>

#include <csignal>

using namespace halfscope;
using namespace halfscope::test;

namespace {

const std::string scores = "/mid_block/attention/MatMul";

/// It runs until it is stopped.
constexpr const char* endless = R"(g (float[64] x) => (float[64] y) <bool go = {1}> {
    y = Loop("", go, x) <body = b (int64 i, bool on, float[64] v) => (bool on2, float[64] w) { on2 = Identity(on) w = Sin(v) }> })";

void startEndlessRun(const WindowDriver& driver) {
    driver.drop({driver.scratch().write(endless)});
    driver.press("Run Profile");
    const auto& progress = driver.document().profileRun().progress();
    WindowDriver::waitUntil([&] { return progress && progress->stage.starts_with("Running"); }, "the run to start");
}

void search(const WindowDriver& driver, const QString& text, int expected) {
    driver.type(QKeySequence::Find);
    QTest::keyClicks(QApplication::focusWidget(), text);
    QTRY_COMPARE(driver.find<QTreeView>("Search results").model()->rowCount(), expected);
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

        driver.choose("Block list");
        auto& table = driver.find<QTreeView>("Nodes at risk or blocked");
        WindowDriver::clickCheckBox(table, QString::fromStdString(scores));
        driver.settle();
        QVERIFY(!driver.isBlocked(scores));
        driver.type(QKeySequence::Undo);
        QVERIFY(driver.isBlocked(scores));

        QTest::mouseClick(&driver.view(), Qt::LeftButton, {}, driver.rectOf(driver.item("conv_in")).center());
        driver.type(Qt::Key_B);
        const PlanTotals shown = driver.document().plan().totals;
        QVERIFY(driver.find<QLabel>("Totals").text().contains(QString("%1 nodes blocked").arg(shown.blockedNodes)));

        driver.choose("Export Model…");
        driver.press("Export Model");
        QTRY_VERIFY(driver.document().exportRun().outcome().startsWith("Wrote"));
        const ModelPtr half = must(loadModel(driver.scratch().path("model_fp16.onnx")));
        const auto typeOf = [&](const std::string& id) {
            return half->values[half->nodes[half->nodeById.at(id)].output(0)].type.element;
        };
        QCOMPARE(typeOf(scores), ElementType::Float32);
        QCOMPARE(typeOf("/conv_in/Conv"), ElementType::Float32);
        QCOMPARE(typeOf("/conv_out/Conv"), ElementType::Float16);
        QCOMPARE(static_cast<std::size_t>(std::ranges::count(half->nodes, "Cast", &Node::op)), shown.casts);

        // The command line's exports are judged by onnx and numpy, so the window's must be the same bytes.
        const QString fromCli = ui::pathToQt(driver.scratch().path("cli.onnx"));
        const Project& project = driver.document().project();
        QCOMPARE(QProcess::execute(ui::helperProgram("halfscope-cli"),
                                   {"convert", ui::pathToQt(project.model), "--profile", ui::pathToQt(project.profile),
                                    "--block-node=/conv_in/Conv", "-o", fromCli}),
                 0);
        QVERIFY(must(readWholeFile(ui::toPath(fromCli))) ==
                must(readWholeFile(driver.scratch().path("model_fp16.onnx"))));
    }

    void theWelcomePageOffersTheSample() {
        const WindowDriver driver;
        driver.press("Try the Sample");
        driver.settle();
        driver.runProfile();
        QVERIFY(driver.isBlocked(scores));
    }

    void aRunCanBeCancelled() {
        const WindowDriver driver;
        startEndlessRun(driver);
        driver.press("Cancel");
        QTRY_VERIFY(!driver.document().profileRun().progress());
        QCOMPARE(driver.notices(), "");
        QVERIFY(!driver.document().source().ranges->run);
    }

    void aKilledRunBecomesAMessage() {
        const WindowDriver driver;
        startEndlessRun(driver);
        QCOMPARE(::kill(static_cast<pid_t>(driver.document().profileRun().processId()), SIGKILL), 0);
        QTRY_VERIFY(driver.notices().contains("ended from outside or crashed"));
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

    void opTypesPatternsAndTheThresholdAreEditedInThePanel() {
        const WindowDriver driver;
        driver.openSample();
        driver.runProfile();
        driver.choose("Block list");
        auto& tabs = driver.find<QTabWidget>("Ways to block");
        tabs.setCurrentIndex(1);
        WindowDriver::clickCheckBox(driver.find<QTreeView>("Op types"), "Softmax");
        driver.settle();
        QVERIFY(driver.isBlocked("/mid_block/attention/Softmax"));

        tabs.setCurrentIndex(2);
        auto& name = driver.find<QLineEdit>("Name or pattern");
        QTest::keyClicks(&name, "no such node\r");
        QCOMPARE(driver.document().undoStack().count(), 1);
        name.clear();
        QTest::keyClicks(&name, "^/conv_\r");
        driver.settle();
        QVERIFY(driver.isBlocked("/conv_out/Conv"));
        driver.find<QTreeView>("Rules").selectAll();
        driver.press("Remove");

        auto& threshold = driver.find<QDoubleSpinBox>("Threshold");
        for (const double value : {1000, 1})
            threshold.setValue(value);
        driver.settle();
        QVERIFY(driver.isBlocked("/conv_in/Conv"));
        driver.type(QKeySequence::Undo);
        QCOMPARE(threshold.value(), 50000);
        QVERIFY(!driver.isBlocked("/conv_in/Conv") && !driver.isBlocked("/conv_out/Conv"));
    }

    void searchFindsFiltersAndBlocks() {
        const WindowDriver driver;
        driver.openSample();
        search(driver, "conv_in.weight", 1);
        search(driver, "resize", 2);
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
        QCOMPARE(driver.selected(), "/up_blocks.0/Resize");
        driver.press("Block All");
        driver.settle();
        QVERIFY(driver.isBlocked("/up_blocks.1/Resize"));
        driver.find<QComboBox>("Search filter").setCurrentText("Blocked");
        driver.find<QAbstractButton>("Regular expression").click();
        search(driver, "up_blocks.[1-9]", 1);
    }

    void theInspectorLinksOnAndReadsAWeightOnlyWhenAsked() {
        const WindowDriver driver;
        driver.openSample();
        driver.document().selection().selectNodes({driver.node("/conv_in/Conv")});
        auto& page = driver.find<QTextBrowser>("Details of the selection");
        QVERIFY(page.toPlainText().contains("Runs in float16") && page.toPlainText().contains("[1, 1, 1, 1]"));
        emit page.anchorClicked(QUrl("documentation"));
        QVERIFY(page.toPlainText().contains("The convolution operator"));

        const QString link =
            QString("value:%1").arg(static_cast<int>(driver.document().model().valueById.at("conv_in.weight")));
        QVERIFY(page.toHtml().contains(link));
        emit page.anchorClicked(QUrl(link));
        QVERIFY(page.toPlainText().contains("16 × 4 × 3 × 3") && !page.toPlainText().contains("Deviation"));
        emit page.anchorClicked(QUrl("statistics"));
        QTRY_VERIFY(page.toPlainText().contains("Deviation\n0.1"));
        QVERIFY(driver.find<QWidget>("Histogram of magnitudes").isVisible());
    }

    void namesStayText() {
        const WindowDriver driver;
        driver.drop(
            {driver.scratch().write(R"(g (float[2] x) => (float[2] y) { ["<b>bold & <img src=x>"] y = Abs(x) })")});
        driver.document().selection().selectNodes({NodeId{0}});
        QVERIFY(driver.find<QTextBrowser>("Details of the selection").toPlainText().contains("<b>bold & <img src=x>"));
    }

    void everyControlHasAName() {
        const WindowDriver driver;
        driver.openSample();
        for (const QWidget* widget : driver.window().findChildren<QWidget*>()) {
            const auto* button = qobject_cast<const QAbstractButton*>(widget);
            const bool isQtsOwnPart = widget->focusProxy() || widget->objectName().startsWith("qt_") ||
                                      widget->inherits("QTabBar") || widget->window() != &driver.window();
            if ((widget->focusPolicy() & Qt::TabFocus) != 0 && !isQtsOwnPart)
                QVERIFY2(!widget->accessibleName().isEmpty() || (button && !button->text().isEmpty()),
                         widget->metaObject()->className());
        }
    }
};

QTEST_MAIN(WorkflowTest)
#include "workflow_test.moc"
