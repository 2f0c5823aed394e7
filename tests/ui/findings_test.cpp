#include "core/base/formatted.h"
#include "tests/ui/window_driver.h"
#include "ui/document/block_commands.h"
#include "ui/document/cli_run.h"
#include "ui/findings/depth_strip.h"
#include "ui/findings/finding_card.h"
#include "ui/findings/findings_list.h"
#include "ui/widgets/qt_text.h"

#include <QScrollBar>
#include <QSignalSpy>

namespace halfscope::test {
namespace {

using namespace ui;

/// A mask, and then six layers that each add a multiple of their RMS norm to the stream. That of layer 3 is large.
std::string stackWith(double gain) {
    std::string weights = "float two = {2}, float tiny = {1e-6}, float[4] floor = {0, 0, 0, -3e38}";
    std::string nodes = R"(
        ["/mask/Add"] masked = Add(x, floor)
        ["/mask/Softmax"] shares = Softmax(masked)
        ["/embed/MatMul"] s0 = MatMul(shares, w0))";
    for (int layer = 0; layer <= 6; ++layer)
        weights += formatted(", float[4, 4] w{0} = {{{1}, 0, 0, 0, 0, {1}, 0, 0, 0, 0, {1}, 0, 0, 0, 0, {1}}}", layer,
                             layer == 4 ? gain : (layer == 0 ? 20 : 0.5));
    for (int layer = 0; layer < 6; ++layer)
        nodes += formatted(R"(
            ["/layers.{0}/norm/Pow"] p{0} = Pow(s{0}, two)
            ["/layers.{0}/norm/ReduceMean"] m{0} = ReduceMean<axes = [-1]>(p{0})
            ["/layers.{0}/norm/Add"] e{0} = Add(m{0}, tiny)
            ["/layers.{0}/norm/Sqrt"] r{0} = Sqrt(e{0})
            ["/layers.{0}/norm/Div"] n{0} = Div(s{0}, r{0})
            ["/layers.{0}/mlp/MatMul"] d{0} = MatMul(n{0}, w{1})
            ["/layers.{0}/Add"] s{1} = Add(s{0}, d{0}))",
                           layer, layer + 1);
    return formatted(R"(stack (float[8, 4] x) => (float[8, 4] y) <{}> {{ {} ["/head/MatMul"] y = MatMul(n5, w1) }})",
                     weights, nodes);
}

/// The strip and the cards around a graph.
struct Bench {
    explicit Bench(double gain = 4000) : path(scratch.write(stackWith(gain))) {
        auto* layout = new QGridLayout(&window);
        layout->addWidget(strip, 0, 0, 1, 2);
        layout->addWidget(list, 1, 0);
        layout->addWidget(view, 1, 1);
        list->setFixedWidth(270);
        window.resize(1200, 480);
        window.show();
        if (!QTest::qWaitForWindowActive(&window))
            throw std::runtime_error("the window did not appear");
        document.open({.model = path});
        settle();
    }

    void settle() const {
        WindowDriver::waitUntil(
            [&] { return document.isLoaded() && view->isSettled() && strip->isSettled() && list->isSettled(); },
            "the findings");
        QCoreApplication::processEvents();
    }

    void profile() {
        const std::filesystem::path file = scratch.path("model.profile");
        if (QProcess::execute(helperProgram("halfscope-cli"),
                              {"profile", pathToQt(path), "--device", "cpu", "-o", pathToQt(file)}) != 0)
            throw std::runtime_error("the profile failed");
        document.useProfile(file);
        settle();
    }

    [[nodiscard]] const Finding& finding(Finding::Cause cause) const {
        const auto found = std::ranges::find(list->findings(), cause, &Finding::cause);
        if (found == list->findings().end())
            throw std::runtime_error(formatted("there is no finding '{}'", keyOf(cause)));
        return *found;
    }

    [[nodiscard]] FindingCard& card(Finding::Cause cause) const {
        for (FindingCard* each : list->findChildren<FindingCard*>())
            if (each->isVisible() && each->accessibleName() == toQt(finding(cause).title))
                return *each;
        throw std::runtime_error("a finding has no card");
    }

    /// The control of the card whose name starts so.
    template <typename Widget = QAbstractButton>
    Widget& control(Finding::Cause cause, const QString& name) const {
        for (Widget* each : card(cause).findChildren<Widget*>())
            if (each->isVisible() && each->accessibleName().startsWith(name))
                return *each;
        throw std::runtime_error("the card has no " + name.toStdString());
    }

    [[nodiscard]] NodeId node(const std::string& id) const {
        return document.analysis().conversion->source->model->nodeById.at(id);
    }

    [[nodiscard]] DepthPoint point(const std::string& id) const { return *strip->profile()->pointOf(node(id)); }

    QString selected() {
        const NodeId only = document.selection().onlyNode();
        return only == none<NodeId> ? "" : toQt(document.model().nodes[only].id);
    }

    void drag(QPoint from, QPoint to) const {
        QTest::mousePress(strip, Qt::LeftButton, {}, from);
        QTest::mouseMove(strip, (from + to) / 2);
        QTest::mouseMove(strip, to);
        QTest::mouseRelease(strip, Qt::LeftButton, {}, to);
    }

    Scratch scratch;
    std::filesystem::path path;
    Document document;
    QWidget window;
    GraphView* view = new GraphView(document, std::make_shared<LayoutService>(helperProgram("halfscope-layout")));
    DepthStrip* strip = new DepthStrip(*view);
    FindingsList* list = new FindingsList(document);
};

using enum Finding::Cause;
using State = Finding::State;

} // namespace

class FindingsTest final : public QObject {
    Q_OBJECT

private slots:
    void beforeAProfileOnlyTheStructureSpeaks() {
        Bench bench;
        QVERIFY(bench.strip->isHidden());
        QVERIFY(bench.strip->findChildren<QWidget*>().empty());
        QCOMPARE(bench.list->findings().front().cause, Mask);
        QVERIFY(bench.list->findChild<QLabel*>()->text().startsWith("Nothing has been measured yet"));
        bench.profile();
        QVERIFY(bench.strip->isVisible());
        QCOMPARE(bench.list->findings().front().cause, NormSquares);
    }

    void theStripNamesTheLayersAndTheJump() {
        Bench bench;
        bench.profile();
        const DepthProfilePtr depth = bench.strip->profile();
        QStringList names;
        for (const Section& section : depth->axis.sections)
            names << toQt(section.name);
        QCOMPARE(names.join(' '), "mask embed layers.0 layers.1 layers.2 layers.3 layers.4 layers.5 head");
        QCOMPARE(depth->lines.size(), 1U);
        QCOMPARE(depth->lines.front().points.size(), 7U);
        QCOMPARE(depth->jumps.size(), 1U);
        QCOMPARE(depth->jumps.front().module, "layers.3/mlp");
        QCOMPARE(depth->jumps.front().after, bench.point("/layers.3/Add").peak);
        QCOMPARE(bench.strip->jumpsBehind(bench.node("/layers.5/norm/Pow")).size(), 1U);
        QVERIFY(bench.strip->jumpsBehind(bench.node("/layers.2/norm/Pow")).empty());
    }

    void aMaskIsNotPlottedAsANumber() {
        Bench bench;
        bench.profile();
        const DepthPoint mask = bench.point("/mask/Add");
        QCOMPARE(mask.kind, DepthPoint::Kind::Mask);
        const DepthProfilePtr depth = bench.strip->profile();
        for (const DepthPoint& point : depth->points)
            QVERIFY(point.node == mask.node || bench.strip->placeOf(point).y() > bench.strip->placeOf(mask).y() + 8);
        // It does not squeeze the scale either.
        QVERIFY(bench.strip->placeOf(bench.point("/layers.2/Add")).y() >
                bench.strip->placeOf(bench.point("/layers.3/Add")).y() + 15);
    }

    void theStripAnswersTheMouse() {
        Bench bench;
        bench.profile();
        const QPoint squares = bench.strip->placeOf(bench.point("/layers.4/norm/Pow"));
        QTest::mouseMove(bench.strip, squares + QPoint(1, 0));
        QTest::mouseMove(bench.strip, squares);
        QVERIFY(bench.strip->accessibleDescription().startsWith("layers.4 › norm › Pow"));
        QTest::mouseClick(bench.strip, Qt::LeftButton, {}, squares);
        QCOMPARE(bench.selected(), "/layers.4/norm/Pow");
        bench.settle();
        const double position = bench.point("/layers.4/norm/Pow").position;
        QTRY_VERIFY(std::ranges::any_of(bench.strip->stretchesInSight(), [&](const auto& stretch) {
            return stretch.first <= position && position <= stretch.second;
        }));
        bench.view->panBy({1e5, 1e5});
        QTRY_VERIFY(bench.strip->stretchesInSight().empty());

        bench.drag(squares - QPoint(100, 0), squares + QPoint(100, 0));
        const auto [start, end] = bench.strip->span();
        QVERIFY(start < position && position < end && end - start < 0.25);
        QTest::mouseClick(bench.strip->findChild<QAbstractButton*>(), Qt::LeftButton);
        QCOMPARE(bench.strip->span(), std::pair(0.0, 1.0));
    }

    void theStripAnswersTheKeys() {
        Bench bench;
        bench.profile();
        QTest::keyClick(bench.strip, Qt::Key_Left);
        QTest::keyClick(bench.strip, Qt::Key_Return);
        QCOMPARE(bench.selected(), "/head/MatMul");
        QTest::keyClick(bench.strip, Qt::Key_Plus);
        QCOMPARE(bench.strip->span(), std::pair(0.5, 1.0));
        QTest::keyClick(bench.strip, Qt::Key_Escape);
        QCOMPARE(bench.strip->span(), std::pair(0.0, 1.0));
        QTest::keyClick(bench.strip, Qt::Key_Down);
        QCOMPARE(bench.document.project().options.threshold, 40000.0F);
    }

    void theThresholdIsDraggedInOneEdit() {
        Bench bench;
        bench.profile();
        const auto levelOf = [&](float peak) { return bench.strip->placeOf({.position = 0.02, .peak = peak}); };
        const int edits = bench.document.undoStack().count();
        bench.drag(levelOf(50000), levelOf(500));
        bench.settle();
        const float threshold = bench.document.project().options.threshold;
        QVERIFY(threshold > 350 && threshold < 700);
        QCOMPARE(bench.document.undoStack().count(), edits + 1);
        QCOMPARE(bench.finding(Stream).state, State::Kept);
    }

    void theFirstStopIsTheFirstTensorPastTheThreshold() {
        Bench bench(60000);
        bench.profile();
        bench.list->step(1);
        QCOMPARE(bench.selected(), "/layers.3/mlp/MatMul");
        bench.list->step(1);
        QCOMPARE(bench.selected(), "/layers.4/norm/Pow");
        bench.list->step(1);
        QCOMPARE(bench.selected(), "/mask/Add");
        bench.list->step(-2);
        QCOMPARE(bench.selected(), "/layers.3/mlp/MatMul");
    }

    void aCardLeadsToItsOrigin() {
        Bench bench;
        bench.profile();
        QTest::mouseClick(&bench.control(NormSquares, "First at layers.4 › norm › Pow"), Qt::LeftButton);
        QCOMPARE(bench.selected(), "/layers.4/norm/Pow");
        QVERIFY(bench.control(NormSquares, "Born in layers.3 › mlp ×").isEnabled());
        QTest::mouseClick(&bench.card(NormSquares), Qt::LeftButton, {}, {4, 4});
        QCOMPARE(bench.selected(), "/layers.3/mlp/MatMul");
    }

    void aSwitchIsOneEditAndKeepsTheFocus() {
        Bench bench;
        bench.profile();
        QCOMPARE(bench.finding(NormSquares).nodes.size(), 8U);
        QAbstractButton& keeps = bench.control(NormSquares, "Keep in float32");
        const QLabel& cost = bench.control<QLabel>(NormSquares, "Cost");
        keeps.setFocus();
        QScrollBar& bar = *bench.list->verticalScrollBar();
        bar.setValue(20);
        QTest::keyClick(&keeps, Qt::Key_Space);
        QVERIFY(!cost.text().contains("node"));
        bench.settle();
        QCOMPARE(bench.finding(NormSquares).state, State::Breaks);
        QCOMPARE(bench.document.plan().nodes[bench.node("/layers.4/norm/Pow")].precision, Precision::Half);
        QVERIFY(bench.point("/layers.4/norm/Pow").breaks);
        QCOMPARE(cost.text(), "8 nodes");
        QVERIFY(keeps.hasFocus() && !keeps.isChecked());
        QCOMPARE(bar.value(), 20);

        bench.document.undoStack().undo();
        bench.settle();
        QCOMPARE(bench.finding(NormSquares).state, State::Kept);
        QVERIFY(keeps.isChecked() && bench.document.project().options.blockList.empty());
    }

    void fixesCureAndSaySo() {
        Bench bench(60000);
        bench.profile();
        QSignalSpy previews(bench.list, &FindingsList::previewRequested);
        QTest::mouseClick(&bench.control(Fusions, "Preview"), Qt::LeftButton);
        QCOMPARE(previews.count(), 1);
        QTest::mouseClick(&bench.control(Fusions, "Fuse"), Qt::LeftButton);
        bench.settle();
        QVERIFY(bench.document.project().fusion.rules.contains("rms-norm"));
        QCOMPARE(std::ranges::count(bench.list->findings(), Fusions, &Finding::cause), 0);
        QCOMPARE(bench.finding(Stream).state, State::Kept);

        QTest::mouseClick(&bench.control(Finding::Cause::Rescaling, "Rescale"), Qt::LeftButton);
        bench.settle();
        QCOMPARE(bench.finding(Stream).state, State::Rescaled);
        QCOMPARE(bench.finding(Stream).place, "layers.3/mlp");
        const DepthPoint sum = bench.strip->profile()->lines.front().points[4];
        QVERIFY(sum.peak > halfLimit && sum.exportedPeak < 50000);
        QCOMPARE(bench.point("/layers.4/norm/Pow").exportedPeak, 0.0F);
    }

    void aVerificationAddsItsErrors() {
        Bench bench;
        bench.profile();
        const auto verdict = std::make_shared<Verdict>();
        verdict->nodes = IdVector<NodeId, Verdict::NodeError>(bench.document.model().nodes.size(), {.error = 0.25F});
        bench.document.analyser().showVerdict(bench.document.model(), verdict);
        bench.settle();
        QTest::keyClick(bench.strip, Qt::Key_Left);
        QVERIFY(bench.strip->accessibleDescription().endsWith("error 0.25"));
    }

    void theUsersRulesAreAFinding() {
        Bench bench;
        bench.profile();
        setRule(bench.document, {RuleKind::Scope, "layers.1/mlp"}, Choice::Block);
        bench.settle();
        QCOMPARE(bench.finding(Rules).nodes, std::vector{bench.node("/layers.1/mlp/MatMul")});
        QTest::mouseClick(&bench.control(Rules, "Release"), Qt::LeftButton);
        bench.settle();
        QVERIFY(bench.document.project().options.blockList.empty());
        QCOMPARE(std::ranges::count(bench.list->findings(), Rules, &Finding::cause), 0);
    }
};

} // namespace halfscope::test

QTEST_MAIN(halfscope::test::FindingsTest)
#include "findings_test.moc"
