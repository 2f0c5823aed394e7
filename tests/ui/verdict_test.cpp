#include "core/base/file.h"
#include "core/load/load_model.h"
#include "tests/ui/window_driver.h"
#include "ui/shell/pipeline_page.h"

#include <QComboBox>
#include <QListWidget>
#include <QMessageBox>
#include <QSettings>
#include <QTextBrowser>

using namespace halfscope;
using namespace halfscope::test;
using namespace halfscope::ui;
namespace fs = std::filesystem;

namespace {

using State = Standing::State;

/// Random inputs stay far below the limit, and those of real size pass it.
constexpr const char* squares = "g (float[4] x) => (float[4] y) { [square] s = Mul(x, x) [root] y = Sqrt(s) }";

/// Shifting some rows far down loses its small differences, which no tensor's range shows.
constexpr const char* cancellation =
    R"(g (float[4,32] x) => (float[4,32] y) <float[4,1] k = {0, -4000, 0, -4000}> {
    [first] h = Tanh(x)
    [up] u = Add(h, k)
    [down] d = Softmax(u)
    [last] y = Sin(d) })";

void dropSamples(const WindowDriver& driver) {
    driver.drop({driver.writeSample("a.npz", {900, 1, -20, 3}), driver.writeSample("b.npz", {2, -700, 5, 8}),
                 driver.writeSample("c.npz", {-4, 6, 800, 1})});
}

void openWithSamples(const WindowDriver& driver) {
    driver.drop({driver.scratch().write(squares)});
    dropSamples(driver);
}

void answer(const WindowDriver& driver, const QString& expected, QMessageBox::StandardButton button, bool& wasAsked) {
    driver.onDialog<QMessageBox>([expected, button, &wasAsked](QMessageBox& box) {
        wasAsked = box.text().contains(expected);
        box.button(button)->click();
    });
}

void convertAgainstTheRisk(const WindowDriver& driver) {
    driver.document().selection().selectNodes({driver.node("square")});
    driver.type(Qt::Key_B);
}

} // namespace

/// From inputs to a verdict, and from that to an export.
class VerdictTest final : public QObject {
    Q_OBJECT

private slots:
    void aPromptAndOneButtonLeadToAVerdict() {
        if (!qEnvironmentVariableIsSet("HALFSCOPE_SMALL_MODEL"))
            QSKIP("It needs the trained model that ./dev test fetches on Linux.");
        const WindowDriver driver;
        QSettings().setValue("python", qEnvironmentVariable("HALFSCOPE_TOKENIZING_PYTHON"));
        driver.drop({toPath(qEnvironmentVariable("HALFSCOPE_SMALL_MODEL"))});
        QCOMPARE(driver.state(), State::NotChecked);
        QTest::keyClicks(&driver.find<QLineEdit>("Prompt"), "The lighthouse keeper climbed the stairs.");
        driver.check();
        QCOMPARE(driver.state(), State::Unproven); // One prompt leaves none unseen.
        QVERIFY(driver.find<QWidget>("Depth strip").isVisible());

        QTest::keyClicks(&driver.find<QLineEdit>("Prompt"), "Name three rivers.\r");
        driver.finishWork();
        QVERIFY(driver.find<QLabel>("Verdict").text().contains("Works on 1 unseen prompt"));
        QCOMPARE(driver.document().source().ranges->run->samples, 1U);
        QCOMPARE(driver.find<QPushButton>("Inputs").text(), "Inputs: 2 prompts");
    }

    void randomInputsNeverGetATick() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(squares)});
        driver.editInputs([&] { driver.find<QSpinBox>("Samples").setValue(6); });
        driver.runProfile();
        for (int round = 0; round < 2; ++round) {
            driver.check();
            QCOMPARE(driver.state(), State::Unproven);
            QVERIFY(driver.find<QLabel>("Verdict").text().contains("Random inputs only"));
        }
        driver.exportTo("half.onnx");
        QVERIFY(fs::exists(driver.scratch().path("half.onnx")) && driver.notices().contains("It is not proven"));
    }

    void realInputsReplaceARandomProfileAndAreProven() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(squares)});
        driver.check();
        QVERIFY(!driver.isBlocked("square"));
        dropSamples(driver);
        QCOMPARE(driver.state(), State::OutOfDate);
        driver.check();
        QVERIFY(driver.find<QLabel>("Verdict").text().contains("Works on 2 unseen inputs"));
        QVERIFY(driver.isBlocked("square") && !driver.document().source().ranges->run->hasRandomInputs);

        driver.choose("Show the Whole Result");
        QVERIFY(driver.find<QTextBrowser>("Result of the check").toPlainText().contains("2 of them never profiled"));
        driver.onFileDialog(driver.scratch().path("report.html"));
        driver.choose("Save Report…");
        QTRY_VERIFY(readWholeFile(driver.scratch().path("report.html")).value_or("").find("badge proven\">") !=
                    std::string::npos);
    }

    void exportChecksFirstAndWritesWhatAutoWrites() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(cancellation)});
        driver.choose("Conversion");
        driver.tick("Judge every output by its largest error, up to");
        driver.exportTo("half.onnx");
        QVERIFY(driver.isBlocked("up") && driver.isBlocked("down") && !driver.isBlocked("last")); // By tuning.
        QCOMPARE(driver.document().undoStack().undoText(), "Check");
        QCOMPARE(driver.view().colorMode(), ColorMode::Risk);

        const fs::path other = driver.scratch().path("other.onnx");
        QCOMPARE(QProcess::execute(helperProgram("halfscope-cli"), {"auto", pathToQt(driver.document().project().model),
                                                                    "--max-error=0.05", "-o", pathToQt(other)}),
                 3);
        QVERIFY(must(readWholeFile(other)) == must(readWholeFile(driver.scratch().path("half.onnx"))));
    }

    void aVerdictBelongsToOnePlan() {
        const WindowDriver driver;
        openWithSamples(driver);
        driver.check();
        QVERIFY(driver.document().analysis().observed.verdict);
        convertAgainstTheRisk(driver);
        QCOMPARE(driver.state(), State::OutOfDate);
        QVERIFY(!driver.document().analysis().observed.verdict);
        driver.check();
        QCOMPARE(driver.state(), State::Breaks);
        driver.document().selection().selectItems({});
        emit driver.find<QLabel>("Verdict").linkActivated("node");
        QCOMPARE(driver.selected(), "square");

        driver.type(QKeySequence::Undo);
        QCOMPARE(driver.state(), State::OutOfDate);
        driver.type(QKeySequence::Undo);
        QCOMPARE(driver.state(), State::Works);
        driver.pick("Convert to", static_cast<int>(Format::Bf16));
        QCOMPARE(driver.state(), State::OutOfDate);
    }

    void aNodeThatAPassHasCuredCanBeKeptAllTheSame() {
        const WindowDriver driver;
        driver.openSample();
        driver.runProfile();
        driver.choose("Conversion");
        driver.tick("Rescale what would overflow");
        const NodeId large = driver.node("/up_blocks.1/resnets.0/conv2/Conv");
        driver.document().selection().selectNodes({large});
        QVERIFY(driver.document().plan().nodes[large].isBlocked() && !driver.document().analysis().isKept(large));
        QVERIFY(driver.find<QAbstractButton>("Convert the selection").isChecked());
        for (const bool isKept : {true, false}) {
            driver.type(Qt::Key_B);
            QCOMPARE(driver.document().analysis().isKept(large), isKept);
            QCOMPARE(driver.find<QAbstractButton>("Keep the selection in float32").isChecked(), isKept);
        }
        QVERIFY(driver.document().project().options.blockList.empty());
    }

    void aFailedPlanIsNotExportedWithoutAQuestion() {
        const WindowDriver driver;
        openWithSamples(driver);
        driver.check();
        convertAgainstTheRisk(driver);
        for (const auto button : {QMessageBox::Cancel, QMessageBox::Yes}) {
            bool wasAsked = false;
            answer(driver, "failed its check", button, wasAsked);
            driver.exportTo("half.onnx");
            QVERIFY(wasAsked);
            QCOMPARE(fs::exists(driver.scratch().path("half.onnx")), button == QMessageBox::Yes);
        }
        QVERIFY(driver.notices().contains("It has failed its check"));
    }

    void aModelThatCannotRunIsExportedOnlyOnRequest() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(squares)});
        QSettings().setValue("runtime", pathToQt(driver.scratch().path("no-runtime")));
        bool wasAsked = false;
        answer(driver, "could not be checked", QMessageBox::Yes, wasAsked);
        driver.exportTo("half.onnx");
        QVERIFY(wasAsked && driver.notices().contains("It has not been checked"));
        QCOMPARE(std::ranges::count(must(loadModel(driver.scratch().path("half.onnx")))->nodes, "Cast", &Node::op), 2);
    }

    void aReopenedProjectHasItsSamplesAndItsLimit() {
        const WindowDriver driver;
        openWithSamples(driver);
        driver.choose("Conversion");
        driver.tick("Judge every output by its largest error, up to");
        driver.check();
        driver.onFileDialog(driver.scratch().path("work"));
        driver.choose("Save Project");
        QCOMPARE(driver.state(), State::Works);
        driver.choose("Close");

        driver.drop({driver.scratch().path("work.halfscope")});
        QCOMPARE(driver.find<QPushButton>("Inputs").text(), "Inputs: 3 files");
        QCOMPARE(driver.document().project().errorLimit, 0.05);
        driver.check();
        QVERIFY(driver.state() == State::Works && driver.isBlocked("square"));
    }

    void profilesMergeAndAreUndone() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(squares), driver.writeSample("a.npz", {900, 1, -20, 3})});
        driver.runProfile();
        driver.editInputs([&] { driver.find<QListWidget>("Input files").clear(); });
        driver.drop({driver.writeSample("b.npz", {1, 2, 3, 4})});
        driver.runProfile();
        QVERIFY(driver.document().source().ranges->run->samples == 2 && driver.isBlocked("square"));
        driver.type(QKeySequence::Undo);
        QCOMPARE(driver.document().source().ranges->run->samples, 1U);
        for (int step = 0; step < 3; ++step)
            driver.type(QKeySequence::Undo);
        QVERIFY(!driver.document().source().ranges->run && !driver.isBlocked("square"));
    }

    void randomInputsLeaveARealProfileAndAFailureAsTheyAre() {
        const WindowDriver driver;
        openWithSamples(driver);
        driver.check();
        convertAgainstTheRisk(driver);
        driver.check();
        driver.editInputs([&] { driver.tick("Random"); });
        driver.runProfile();
        bool wasAsked = false;
        answer(driver, "failed its check", QMessageBox::Cancel, wasAsked);
        driver.exportTo("half.onnx");
        QVERIFY(driver.state() == State::Unproven && wasAsked);
        QVERIFY(!driver.document().source().ranges->run->hasRandomInputs);
    }

    void aTickGoesWhenItsFilesChange() {
        const WindowDriver driver;
        openWithSamples(driver);
        driver.check();
        fs::remove(driver.scratch().path("b.npz"));
        driver.drop({driver.writeSample("b.npz", {9, 8, 7, 6})});
        QCOMPARE(driver.state(), State::NotChecked);
        driver.check();
        QCOMPARE(driver.state(), State::Works);
        driver.scratch().write(cancellation);
        QTRY_COMPARE(driver.state(), State::NotChecked);
        driver.check();
        QVERIFY(driver.notices().contains("Reload it first"));
    }

    void anEditDuringACheckIsKept() {
        const WindowDriver driver;
        openWithSamples(driver);
        driver.press("Check");
        driver.document().editBlockList("Keep", {{{RuleKind::Op, "Sqrt"}, Choice::Block}});
        driver.finishWork();
        QCOMPARE(driver.state(), State::OutOfDate);
        QVERIFY(driver.document().project().options.blockList.size() == 1 && driver.document().source().ranges->run);
    }

    void aPipelineIsCheckedAndExportedAsAWhole() {
        const WindowDriver driver;
        driver.scratch().write(squares, "pipe/encoder/model.onnx");
        driver.scratch().write("g (float[4] x) => (float[4] y) { [only] y = Tanh(x) }", "pipe/unet/model.onnx");
        driver.drop({driver.scratch().path("pipe")});
        auto& table = driver.find<QTreeView>("Models of the pipeline");
        QCOMPARE(cell(table, 0, 0) + ' ' + cell(table, 1, 0), "encoder unet");
        driver.check("Check All");
        QCOMPARE(cell(table, 1, 3), "Random inputs only");

        emit table.activated(table.model()->index(1, 0));
        driver.settle();
        QCOMPARE(driver.state(), State::Unproven);
        driver.document().selection().selectNodes({driver.node("only")});
        driver.type(Qt::Key_B);
        driver.find<QTabWidget>("Open models").setCurrentIndex(0);
        QCOMPARE(driver.state(), State::OutOfDate);
        QCOMPARE(cell(table, 0, 3) + ", " + cell(table, 1, 3), "Random inputs only, Out of date");

        driver.check("Check All");
        driver.scratch().write(squares, "pipe/encoder/model.onnx");
        emit table.activated(table.model()->index(0, 0));
        driver.settle();
        QCOMPARE(driver.state(), State::NotChecked); // Its verdict was on the file before.
        driver.editInputs([&] { driver.find<QSpinBox>("Samples").setValue(2); });
        driver.find<QTabWidget>("Open models").setCurrentIndex(0);
        QCOMPARE(driver.window().workspace().pages().front()->document().project().inputs.random.count, 2U);

        driver.exportTo("out", "Export All…");
        QVERIFY2(driver.notices().contains("which is not proven"), qPrintable(driver.notices()));
        const auto castsIn = [&](const char* name) {
            return std::ranges::count(must(loadModel(driver.scratch().path(name)))->nodes, "Cast", &Node::op);
        };
        QVERIFY(castsIn("out/encoder/model.onnx") == 2 && castsIn("out/unet/model.onnx") == 0);
    }
};

QTEST_MAIN(VerdictTest)
#include "verdict_test.moc"
