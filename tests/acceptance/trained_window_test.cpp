#include "tests/ui/window_driver.h"
#include "ui/findings/findings_list.h"

#include <QSettings>

using namespace halfscope;
using namespace halfscope::test;
using namespace halfscope::ui;

namespace {

void open(const WindowDriver& driver, const std::string& name) {
    QSettings().setValue("python", qEnvironmentVariable("HALFSCOPE_EXPORTER"));
    driver.drop({toPath(qEnvironmentVariable("TRAINED_MODEL")) / name});
}

void checkPrompt(const WindowDriver& driver, const QString& prompt) {
    QTest::keyClicks(&driver.find<QLineEdit>("Prompt"), prompt);
    driver.check();
}

} // namespace

/// The window on trained models. TRAINED_MODEL names the folder of the one that the chosen function needs.
class TrainedWindowTest final : public QObject {
    Q_OBJECT

private slots:
    void oneClickNamesTheJumpInSmolLM2() {
        const WindowDriver driver(false);
        open(driver, "model.onnx");
        checkPrompt(driver, "The lighthouse keeper climbed the stairs.");
        const std::vector<Finding>& findings = driver.page().body().findings().findings();
        qInfo("%zu findings", findings.size());
        QVERIFY(!findings.empty() && findings.size() <= 8);
        QCOMPARE(findings.front().place, "layers.11/mlp");
    }

    void t5GetsATickOnlyFromRealText() {
        const WindowDriver driver(false);
        open(driver, "encoder_model.onnx");
        driver.runProfile();
        driver.check();
        QCOMPARE(driver.state(), Standing::State::Unproven);
        checkPrompt(driver, "Translate to German: The house is wonderful.");
        checkPrompt(driver, "Summarize: It rained all day, and the river rose.");
        QCOMPARE(driver.state(), Standing::State::Works);

        driver.type(Qt::Key_N);
        const Analysis& analysis = driver.document().analysis();
        const auto nodes = analysis.plan->model().nodes.ids();
        const auto first = std::ranges::find_if(
            nodes, [&](NodeId node) { return analysis.plan->risks.ofNode[node].kind == RiskKind::Overflow; });
        QCOMPARE(driver.document().selection().onlyNode(), *first);
    }
};

QTEST_MAIN(TrainedWindowTest)
#include "trained_window_test.moc"
