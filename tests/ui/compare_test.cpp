#include "core/convert/conversion.h"
#include "core/export/export_model.h"
#include "core/extract/numpy_writing.h"
#include "core/inputs/numpy_files.h"
#include "core/load/load_model.h"
#include "core/rewrite/fusion/registry.h"
#include "core/sample/sample_model.h"
#include "tests/ui/window_driver.h"
#include "ui/compare/compare_page.h"
#include "ui/compare/extract_run.h"

#include <QAbstractButton>
#include <QLabel>

using namespace halfscope;
using namespace halfscope::ui;
using namespace halfscope::test;

namespace {

/// Like layers of a Mul and an activation. The odd one ends in a Sigmoid, and `extra` puts a Neg before each.
std::string layers(int count, int odd = -1, bool hasExtra = false) {
    std::string body;
    for (int layer = 0; layer < count; ++layer) {
        if (hasExtra)
            body +=
                formatted("[\"/layers.{0}/Neg\"] a{0} = Neg(v{0}) [\"/layers.{0}/Back\"] b{0} = Neg(a{0})\n", layer);
        body += formatted("[\"/layers.{0}/Mul\"] m{0} = Mul({1}{0}, w) [\"/layers.{0}/Act\"] v{2} = {3}(m{0})\n", layer,
                          hasExtra ? 'b' : 'v', layer + 1, layer == odd ? "Sigmoid" : "Tanh");
    }
    return formatted("g (float[4] v0) => (float[4] v{}) <float[4] w = {{1, 2, 3, 4}}> {{ {} }}", count, body);
}

void settle(const ComparePage& page) {
    WindowDriver::waitUntil([&] { return page.isSettled(); }, "the comparison");
}

void open(ComparePage& page) {
    page.resize(960, 500);
    page.show();
    page.activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(&page));
    settle(page);
}

template <typename Widget>
Widget& part(const ComparePage& page, const QString& name) {
    for (Widget* widget : page.findChildren<Widget*>())
        if (widget->accessibleName() == name)
            return *widget;
    throw std::runtime_error("no widget is named " + name.toStdString());
}

std::string selectedOn(const ComparePage& page, std::size_t side) {
    const NodeId node = page.view(side).document().selection().onlyNode();
    return node == none<NodeId> ? "" : page.view(side).document().model().nodes[node].id;
}

ItemId itemOf(const GraphView& view, const std::string& node) {
    return view.document().analysis().outline->itemOf[view.document().model().nodeById.at(node)];
}

bool isInSight(const GraphView& view, const std::string& node) {
    const QRectF box = view.scene()->boxes[itemOf(view, node)].rect;
    return !box.isNull() && view.visibleArea().contains(box.center());
}

} // namespace

class CompareTest : public QObject {
    Q_OBJECT

    Scratch m_scratch;
    std::shared_ptr<LayoutService> m_layouts = std::make_shared<LayoutService>(helperProgram("halfscope-layout"));

private slots:
    void nWalksToEachDifferenceOnBothSides() {
        ComparePage page(m_scratch.write(layers(12), "a.onnx"), m_scratch.write(layers(12, 9), "b.onnx"), m_layouts);
        open(page);
        QCOMPARE(page.title(), "a.onnx ↔ b.onnx");
        QCOMPARE(part<QLabel>(page, "Summary of the differences").text(), "1 node changed, 23 the same");
        QVERIFY(page.minimumSizeHint().width() <= 960 && page.minimumSizeHint().height() <= 440);

        page.view(0).setFocus();
        QTest::keyClick(&page.view(0), Qt::Key_N);
        settle(page);
        for (const std::size_t side : {0U, 1U}) {
            QCOMPARE(selectedOn(page, side), "/layers.9/Act");
            QVERIFY(isInSight(page.view(side), "/layers.9/Act"));
            QCOMPARE(page.view(side).legend().front().glyph, "≠");
        }
        QCOMPARE(part<QLabel>(page, "Right selection").text(), "Sigmoid: operator Tanh → Sigmoid");
    }

    void theSamePlaceStaysInSightThoughTheLayoutsDiffer() {
        ComparePage page(m_scratch.write(layers(12), "a.onnx"), m_scratch.write(layers(12, -1, true), "b.onnx"),
                         m_layouts);
        open(page);
        QCOMPARE(page.comparison()->groups.size(), 2U); // The added nodes, and the Mul that reads them.
        QCOMPARE(page.comparison()->groups.front().place, "layers.*");
        page.view(1).setAllExpanded(true);
        settle(page);
        for (const std::size_t side : {0U, 1U, 0U}) {
            const std::string node = side == 0 ? "/layers.10/Act" : "/layers.3/Act";
            GraphView& view = page.view(side);
            view.centreOn(view.scene()->boxes[itemOf(view, node)].rect.center());
            QVERIFY(isInSight(page.view(1 - side), node));
            QCOMPARE(page.view(1 - side).camera().zoom, view.camera().zoom);
        }

        const QPointF led = page.view(0).camera().offset;
        page.view(1).panBy({0, 1});
        QVERIFY((page.view(0).camera().offset - led).manhattanLength() < 8);

        part<QAbstractButton>(page, "Link the views").click();
        const QPointF before = page.view(1).camera().offset;
        page.view(0).panBy({0, 200});
        page.view(0).setAllExpanded(false);
        settle(page);
        QCOMPARE(page.view(1).camera().offset, before);
        QVERIFY(isInSight(page.view(1), "/layers.10/Act"));
    }

    void namesThePlaceWhereValuesPart() {
        ComparePage page(m_scratch.write(layers(6), "a.onnx"), m_scratch.write(layers(6, 4), "b.onnx"), m_layouts);
        open(page);
        part<QAbstractButton>(page, "Find Where Values Part").click();
        QVERIFY(!page.isSettled());
        settle(page);
        const QString remark = part<QLabel>(page, "Remark on the comparison").text();
        QVERIFY2(remark.startsWith("The values part at layers.4 › Act") && remark.contains("random"),
                 qPrintable(remark));
        QCOMPARE(selectedOn(page, 1), "/layers.4/Act");
        QCOMPARE(page.view(1).legend().front().name, "where values part");
    }

    void followsAProjectAndAgreesWithItsExport() {
        Project project{.model = m_scratch.path("sample.onnx")};
        must(writeSampleModel(project.model));
        ComparePage page(project, m_layouts);
        open(page);
        const auto written = [&] {
            const Conversion& conversion = *page.view(1).document().analysis().conversion;
            must(exportModel(conversion.plan, *conversion.result->ranges, m_scratch.path("half.onnx")));
            return must(compareModels(conversion.source->model, must(loadModel(m_scratch.path("half.onnx")))));
        };
        QVERIFY(page.comparison()->difference->count(Change::Retyped) > 0);
        QCOMPARE(summarize(*page.comparison()->difference), summarize(*written()));

        page.findParting();
        settle(page);
        QCOMPARE(selectedOn(page, 0), "/mid_block/attention/MatMul");

        project.fusion.rules = must(chooseFusionRules("all"));
        page.setProject(project);
        settle(page);
        QVERIFY(part<QLabel>(page, "Remark on the comparison").isHidden());
        const auto shrinkage = [](const Difference& each) {
            return each.count(Change::Removed) - each.count(Change::Added);
        };
        QVERIFY(page.comparison()->difference->count(Change::Removed) > 0);
        QCOMPARE(shrinkage(*page.comparison()->difference), shrinkage(*written()));
    }

    void saysWhyAModelCannotBeRead() {
        ComparePage page(m_scratch.write(layers(2), "a.onnx"), m_scratch.path("missing.onnx"), m_layouts);
        open(page);
        QCOMPARE(part<QLabel>(page, "Summary of the differences").text(), "The models cannot be compared");
        QVERIFY(!part<QAbstractButton>(page, "Find Where Values Part").isEnabled());
    }

    void savesASelectionWithItsInputs() {
        ExtractRun run;
        std::vector<std::filesystem::path> files;
        connect(&run, &ExtractRun::succeeded, this, [&](const auto& written) { files = written; });
        run.start({.model = m_scratch.write(layers(3))}, {"/layers.1/Mul", "/layers.1/Act"},
                  m_scratch.path("part.onnx"));
        WindowDriver::waitUntil([&] { return !run.progress(); }, "the run");
        QCOMPARE(files, (std::vector{m_scratch.path("part.onnx"), m_scratch.path("part.inputs.npz")}));
        QCOMPARE(must(loadModel(files[0]))->nodes.size(), 2U);
        QCOMPARE(must(readNpz(files[1], [](const std::string&) { return true; })).at("v1").shape,
                 std::vector<std::int64_t>{4});
    }

    void savesAWeightForNumpy() {
        const ModelPtr model = must(loadModel(m_scratch.write(
            "g () => (int16[2,2] y) <int16[2,2] whole = {1, -2, 3, 4}, bfloat16[2] brain = {16256, 49216}> "
            "{ y = Identity(whole) }")));
        const auto saved = [&](const char* weight) {
            must(saveWeightAsNpy(*model, model->valueById.at(weight), m_scratch.path("weight.npy")));
            return must(parseNpy(must(readWholeFile(m_scratch.path("weight.npy")))));
        };
        QCOMPARE(saved("whole").shape, (std::vector<std::int64_t>{2, 2}));
        QCOMPARE(saved("whole").bytes, must(makeArray(ElementType::Int16, {}, std::array{1.0, -2.0, 3.0, 4.0})).bytes);
        QCOMPARE(saved("brain").bytes, must(makeArray(ElementType::Float32, {}, std::array{1.0, -3.0})).bytes);
        QVERIFY(!saveWeightAsNpy(*model, model->valueById.at("whole"), m_scratch.path("model.onnx")));
    }
};

QTEST_MAIN(CompareTest)
#include "compare_test.moc"
