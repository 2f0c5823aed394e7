#include "core/base/file.h"
#include "core/base/saved_json.h"
#include "core/interchange/placement_file.h"
#include "core/load/load_model.h"
#include "core/placement/reasons.h"
#include "core/rewrite/fusion/registry.h"
#include "tests/ui/window_driver.h"
#include "ui/widgets/qt_text.h"
#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QLineEdit>
#include <QProcess>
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

Json askCommandLine(const QStringList& arguments) {
    QProcess process;
    process.start(ui::helperProgram("halfscope-cli"), arguments + QStringList{"--json"});
    if (!process.waitForFinished() || process.exitCode() != 0)
        throw std::runtime_error(process.readAllStandardError().toStdString());
    return Json::parse(process.readAllStandardOutput().toStdString());
}

} // namespace

/// The pages of the Advanced window.
class AdvancedTest final : public QObject {
    Q_OBJECT

private slots:
    void tensorsSortAndShareTheSelection() {
        const WindowDriver driver;
        driver.openSample();
        driver.runProfile();
        driver.choose("Tensors");
        auto& table = driver.find<QTreeView>("Tensors");
        table.sortByColumn(1, Qt::DescendingOrder);
        QCOMPARE_GT(cell(table, 0, 1).remove(',').toDouble(), halfLimit);
        table.setCurrentIndex(table.model()->index(0, 0));
        QCOMPARE(ui::toQt(driver.document().model().values[driver.document().selection().current().value].id),
                 cell(table, 0, 0));
        QVERIFY(driver.find<QWidget>("Histogram of magnitudes").isVisible());
        driver.onFileDialog(driver.scratch().path("ranges.csv"));
        emit driver.window().findChild<ui::AdvancedWindow*>()->exportRangesRequested();
        QTRY_VERIFY(readWholeFile(driver.scratch().path("ranges.csv")).value_or("").find(scores) != std::string::npos);
    }

    void inputsFormatsAndEndsAreChosen() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(cancellation)});
        driver.editInputs([&] { QTest::keyClicks(&driver.find<QLineEdit>("Distribution of x"), "constant(70000)"); });
        driver.runProfile();
        QVERIFY(driver.isBlocked("first"));
        driver.pick("Convert to", static_cast<int>(Format::Bf16));
        QVERIFY(!driver.isBlocked("first"));
        driver.choose("Conversion");
        WindowDriver::clickCheckBox(driver.find<QTreeView>("Inputs and outputs to convert"), "y");
        QVERIFY(driver.document().project().options.convertsEnd.at("y"));
    }

    void patternsAndTheThresholdAreEdited() {
        const WindowDriver driver;
        driver.openSample();
        driver.runProfile();
        driver.choose("Rules");
        auto& name = driver.find<QLineEdit>("Name or pattern");
        QTest::keyClicks(&name, "no such node\r");
        QVERIFY(driver.document().project().options.blockList.empty());
        name.clear();
        QTest::keyClicks(&name, "^/conv_\r");
        driver.settle();
        QVERIFY(driver.isBlocked("/conv_out/Conv"));
        driver.find<QTreeView>("Rules").selectAll();
        driver.press("Remove");

        driver.choose("Conversion");
        auto& threshold = driver.find<QDoubleSpinBox>("Threshold");
        for (const double value : {1000, 1})
            threshold.setValue(value);
        driver.settle();
        QVERIFY(driver.isBlocked("/conv_in/Conv"));
        driver.type(QKeySequence::Undo);
        QCOMPARE(threshold.value(), 50000);
        QVERIFY(!driver.isBlocked("/conv_in/Conv") && !driver.isBlocked("/conv_out/Conv"));
    }

    void theCauseOfSdxlsCopiesIsListed() {
        const WindowDriver driver(false);
        driver.drop({skeleton("sdxl_unet")});
        driver.choose("Advanced > Placement");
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
        auto& details = driver.find<QTextBrowser>("Details of the selection");
        emit details.anchorClicked(QUrl("section:Placement"));
        QVERIFY(details.toPlainText().contains("It is legal on CUDA"));
        driver.choose("Pins");
        driver.onFileDialog(driver.scratch().path("pins.json"));
        driver.press("Export Pins…");
        QTRY_VERIFY(std::filesystem::exists(driver.scratch().path("pins.json")));
        driver.type(QKeySequence::Undo);
        QCOMPARE(siteOfUp(), Site::Gpu);
        driver.drop({driver.scratch().path("pins.json")});
        QCOMPARE(siteOfUp(), Site::Pinned);
        driver.type(QKeySequence("Shift+G"));
        QVERIFY(driver.document().project().options.pins.rules.empty());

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
        driver.choose("Pins");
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

        driver.exportTo("model_fp16.onnx");
        driver.choose("Save Project");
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
        driver.tick("View as fused");
        QCOMPARE(driver.document().model().nodes.size(), 6U);
        driver.document().selection().selectNodes({driver.node("Gelu")});
        driver.type(Qt::Key_B);
        QVERIFY(driver.isBlocked("Gelu") &&
                driver.document().project().options.blockList.contains({RuleKind::Node, "good"}));

        driver.press("Check Parity");
        driver.finishWork();
        const QString parity = driver.find<QLabel>("Parity").text();
        QVERIFY2(parity.contains(QRegularExpression(R"(largest error is (0|[\d.]+e-0[6-9])\. )")), qPrintable(parity));
        driver.window().findChild<ui::AdvancedWindow*>()->close();
        driver.exportTo("model_fp16.onnx");
        QCOMPARE(
            std::ranges::count(must(loadModel(driver.scratch().path("model_fp16.onnx")))->nodes, "Gelu", &Node::op), 1);
    }
};

QTEST_MAIN(AdvancedTest)
#include "advanced_test.moc"
