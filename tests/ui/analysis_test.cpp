#include "core/base/file.h"
#include "core/base/saved_json.h"
#include "core/interchange/placement_file.h"
#include "core/load/load_model.h"
#include "core/placement/reasons.h"
#include "core/rewrite/fusion/registry.h"
#include "tests/ui/window_driver.h"
#include "ui/widgets/qt_text.h"
#include "ui/widgets/trend_plot.h"
#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QLineEdit>
#include <QProcess>
#include <QTabWidget>
#include <QTest>
#include <QTextBrowser>
#include <QTreeView>

using namespace halfscope;
using namespace halfscope::test;

namespace {

const std::string scores = "/mid_block/attention/MatMul";

/// Shifting some rows far down loses its small differences, which no tensor's range shows.
constexpr const char* cancellation =
    R"(g (float[4,32] x) => (float[4,32] y) <float[4,1] k = {0, -4000, 0, -4000}> {
    [first] h = Tanh(x)
    [up] u = Add(h, k)
    [down] d = Softmax(u)
    [last] y = Sin(d) })";

constexpr const char* twoGelus =
    R"(g (float[4] x) => (float[4] y, float[4] z) <float one = {1}, float half = {0.5}, float root = {1.4142135}> {
    a = Div(x, root) b = Erf(a) c = Add(b, one) d = Mul(x, c) [good] y = Mul(d, half)
    e = Div(y, half) [bad] f = Erf(e) g = Add(f, one) h = Mul(y, g) z = Mul(h, half) })";

QString cell(const QTreeView& table, int row, int column) {
    return table.model()->index(row, column).data().toString();
}

void finishCheck(const WindowDriver& driver) {
    WindowDriver::waitUntil([&] { return !driver.document().checkRun().progress(); }, "the check");
    driver.settle();
}

void choose(const WindowDriver& driver, const QString& box, int index) {
    driver.find<QComboBox>(box).setCurrentIndex(index);
    emit driver.find<QComboBox>(box).activated(index);
    driver.settle();
}

void tick(const WindowDriver& driver, const QString& text) {
    for (QCheckBox* box : driver.window().findChildren<QCheckBox*>())
        if (box->text() == text)
            box->click();
    driver.settle();
}

Json askCommandLine(const QStringList& arguments) {
    QProcess process;
    process.start(ui::helperProgram("halfscope-cli"), arguments + QStringList{"--json"});
    if (!process.waitForFinished() || process.exitCode() != 0)
        throw std::runtime_error(process.readAllStandardError().toStdString());
    return Json::parse(process.readAllStandardOutput().toStdString());
}

} // namespace

/// The panels that analyse: Ranges, Verify, Placement and Fusions.
class AnalysisTest final : public QObject {
    Q_OBJECT

private slots:
    void draggingTheThresholdRecoloursAsOneStep() {
        const WindowDriver driver;
        driver.openSample();
        driver.runProfile();
        driver.choose("Ranges");
        auto& plot = driver.find<ui::TrendPlot>("Peak magnitude along the graph");
        QWidget* canvas = plot.findChild<QWidget*>();
        QTest::qWait(50);
        QTest::mousePress(canvas, Qt::LeftButton, {}, plot.positionOf(NodeId{5}, 50000));
        for (const double level : {100, 1})
            QTest::mouseMove(canvas, plot.positionOf(NodeId{5}, level));
        driver.settle();
        QVERIFY(driver.isBlocked("/conv_in/Conv"));
        QTest::mouseRelease(canvas, Qt::LeftButton);
        QCOMPARE(driver.document().undoStack().count(), 1);
    }

    void tensorsSortAndShareTheSelection() {
        const WindowDriver driver;
        driver.openSample();
        driver.runProfile();
        driver.choose("Ranges");
        auto& table = driver.find<QTreeView>("Tensors");
        table.sortByColumn(1, Qt::DescendingOrder);
        QCOMPARE_GT(cell(table, 0, 1).toDouble(), halfLimit);
        table.setCurrentIndex(table.model()->index(0, 0));
        QCOMPARE(ui::toQt(driver.document().model().values[driver.document().selection().current().value].id),
                 cell(table, 0, 0));
        QVERIFY(driver.find<QWidget>("Histogram of the selected tensor").isVisible());
        driver.onFileDialog(driver.scratch().path("ranges.csv"));
        driver.press("Export…");
        QTRY_VERIFY(readWholeFile(driver.scratch().path("ranges.csv")).value_or("").find(scores) != std::string::npos);
    }

    void inputsFormatsAndEndsAreChosenInThePanels() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(cancellation)});
        QTest::keyClicks(&driver.find<QLineEdit>("Distribution of x"), "constant(70000)\r");
        driver.runProfile();
        QVERIFY(driver.isBlocked("first"));
        driver.choose("Block list");
        driver.find<QTabWidget>("Ways to block").setCurrentIndex(1);
        QTRY_VERIFY(cell(driver.find<QTreeView>("Op types"), 0, 2).endsWith('%'));
        choose(driver, "Convert to", static_cast<int>(Format::Bf16));
        QVERIFY(!driver.isBlocked("first"));
        driver.choose("Export");
        QVERIFY(driver.find<QLineEdit>("File to write").text().endsWith("model_bf16.onnx"));
        WindowDriver::clickCheckBox(driver.find<QTreeView>("Inputs and outputs to convert"), "y");
        QVERIFY(driver.document().project().options.convertsEnd.at("y"));
    }

    void verifyFindsTheErrorAndTuneMendsItAsOneStep() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(cancellation)});
        driver.choose("Verify");
        driver.press("Verify Plan");
        finishCheck(driver);
        QVERIFY(driver.find<QLabel>("Verdict").text().contains("misses the limit"));
        QCOMPARE(cell(driver.find<QTreeView>("Where the error grows"), 0, 0), "down");
        QCOMPARE(driver.view().colorMode(), ui::ColorMode::Error);

        driver.press("Tune");
        finishCheck(driver);
        QVERIFY(driver.isBlocked("up") && driver.isBlocked("down") && !driver.isBlocked("last"));
        QCOMPARE(driver.document().undoStack().count(), 1);

        driver.choose("Export");
        tick(driver, "Verify it afterwards");
        driver.press("Export Model");
        QTRY_VERIFY_WITH_TIMEOUT(driver.find<QLabel>("Verdict").text().contains("model_fp16.onnx meets the limit"),
                                 30000);
    }

    void theCauseOfSdxlsCopiesIsOneClickAway() {
        const WindowDriver driver(false);
        driver.drop({skeleton("sdxl_unet")});
        QTest::mouseClick(&driver.find<QAbstractButton>("Show Placement"), Qt::LeftButton);
        const auto& causes = driver.find<QTreeView>("Causes of copies");
        QTRY_COMPARE(cell(causes, 0, 1), "attention scale computed from a constant head size");
        QVERIFY(causes.isVisible());
    }

    void pinsAreSetUndoneSavedAndDropped() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(cancellation)});
        const auto siteOfUp = [&] { return driver.document().analysis().placement->sites[driver.node("up")]; };
        driver.document().selection().selectNodes({driver.node("up")});
        driver.type(Qt::Key_P);
        QCOMPARE(siteOfUp(), Site::Pinned);
        QVERIFY(driver.find<QTextBrowser>("Details of the selection").toPlainText().contains("It is legal on CUDA"));
        driver.choose("Panels > Placement");
        driver.find<QTabWidget>("Sides of the placement").setCurrentIndex(2);
        driver.onFileDialog(driver.scratch().path("pins.json"));
        driver.press("Export Pins…");
        QTRY_VERIFY(std::filesystem::exists(driver.scratch().path("pins.json")));
        driver.type(QKeySequence::Undo);
        QCOMPARE(siteOfUp(), Site::Gpu);
        driver.drop({driver.scratch().path("pins.json")});
        QCOMPARE(siteOfUp(), Site::Pinned);
        driver.type(QKeySequence("Shift+G"));
        QVERIFY(driver.document().project().options.pins.rules.empty());

        driver.find<QTabWidget>("Sides of the placement").setCurrentIndex(3);
        driver.press("Suggest Pins");
        QTRY_COMPARE(siteOfUp(), Site::Pinned); // So small a model is not worth a copy.
    }

    void suggestedPinsLeaveTheUsersOwn() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(cancellation)});
        const auto siteOf = [&](const char* id) {
            return driver.document().analysis().placement->sites[driver.node(id)];
        };
        driver.document().selection().selectNodes({driver.node("last")});
        driver.type(Qt::Key_G);
        driver.choose("Panels > Placement");
        driver.find<QTabWidget>("Sides of the placement").setCurrentIndex(3);
        driver.press("Suggest Pins");
        QTRY_COMPARE(siteOf("up"), Site::Pinned);
        QCOMPARE(siteOf("last"), Site::Gpu);
    }

    void theWindowAndTheCommandLineMakeTheSameOfAProject() {
        const WindowDriver driver(false);
        Project project{.model = driver.scratch().write(twoGelus), .fusion = {allFusionRules()}};
        project.fingerprint = must(loadModel(project.model))->fingerprint;
        project.options.pins.rules = {pinFor({RuleKind::Node, "good"}, Device::Cpu)};
        project.options.blockList[{RuleKind::Node, "bad"}] = Choice::Block;
        const std::filesystem::path file = driver.scratch().path("work.halfscope");
        must(saveProject(project, file));
        driver.drop({file});

        const Placed& placed = driver.document().analysis().placed;
        const Json told = askCommandLine({"place", ui::toQt(file.string())});
        QCOMPARE(told["nodes"].size(), 6U);
        QCOMPARE(placed.placement->sites[placed.model().nodeById.at("Gelu")], Site::Pinned);
        QCOMPARE(told["copies"].size(), placed.placement->copies.size());
        for (const Json& node : told["nodes"]) {
            const NodeId id = placed.model().nodeById.at(node["id"].get<std::string>());
            QCOMPARE(node["reason"].get<std::string>(), explain(*placed.placement, id));
        }

        driver.choose("Export");
        driver.press("Export Model");
        QTRY_VERIFY(driver.document().exportRun().outcome().startsWith("Wrote"));
        const std::filesystem::path other = driver.scratch().path("other.onnx");
        askCommandLine({"convert", ui::toQt(file.string()), "-o", ui::toQt(other.string())});
        QVERIFY(must(readWholeFile(other)) == must(readWholeFile(driver.scratch().path("model_fp16.onnx"))));
    }

    void fusionsArePreviewedSwitchedCheckedAndExported() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(twoGelus)});
        driver.choose("Fusions");
        auto& matches = driver.find<QTreeView>("Matches");
        QTRY_COMPARE(cell(matches, 0, 0), "good: Gelu");
        auto& misses = driver.find<QTreeView>("Near misses");
        QVERIFY(cell(misses, 0, 1).contains("is 2, not 0.7071"));
        matches.setCurrentIndex(matches.model()->index(0, 0));
        QVERIFY(driver.find<QTextBrowser>("Before and after").toPlainText().contains("Erf"));
        QCOMPARE(driver.document().selection().nodes().size(), 5U);

        driver.press("Fuse All");
        driver.settle();
        WindowDriver::clickCheckBox(matches, "good: Gelu");
        driver.settle();
        QCOMPARE(driver.document().analysis().exportedPlan()->model().nodes.size(), 10U);
        driver.type(QKeySequence::Undo);
        tick(driver, "View as fused");
        QCOMPARE(driver.document().model().nodes.size(), 6U);
        driver.document().selection().selectNodes({driver.node("Gelu")});
        driver.type(Qt::Key_B);
        QVERIFY(driver.isBlocked("Gelu") &&
                driver.document().project().options.blockList.contains({RuleKind::Node, "good"}));

        driver.press("Check Parity");
        finishCheck(driver);
        tick(driver, "View as fused");
        QCOMPARE_LT(driver.document().analysis().observed.verdict->maxError(), 1e-5);
        driver.choose("Export");
        driver.press("Export Model");
        QTRY_VERIFY(driver.document().exportRun().outcome().startsWith("Wrote"));
        QCOMPARE(
            std::ranges::count(must(loadModel(driver.scratch().path("model_fp16.onnx")))->nodes, "Gelu", &Node::op), 1);
    }
};

QTEST_MAIN(AnalysisTest)
#include "analysis_test.moc"
