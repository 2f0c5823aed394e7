// The graph area on its own, with no window around it.

#include "core/sample/sample_model.h"
#include "tests/fixtures.h"
#include "tests/small_decoder.h"
#include "ui/graph/graph_canvas.h"

#include <QApplication>
#include <QTest>

using namespace halfscope;
using namespace halfscope::test;
using namespace halfscope::ui;

class CanvasTest final : public QObject {
    Q_OBJECT

private:
    Scratch m_scratch;
    std::shared_ptr<LayoutService> m_layouts = std::make_shared<LayoutService>(
        QCoreApplication::applicationDirPath() + "/halfscope-layout", std::chrono::minutes(1));
    std::unique_ptr<Document> m_document;
    std::unique_ptr<GraphCanvas> m_canvas;

    [[nodiscard]] GraphView& view() const { return m_canvas->view(); }
    [[nodiscard]] const Scene& scene() const { return *view().scene(); }
    [[nodiscard]] const Outline& outline() const { return *m_document->analysis().outline; }
    [[nodiscard]] const Model& model() const { return m_document->model(); }
    [[nodiscard]] const Selected& selected() const { return m_document->selection().current(); }
    [[nodiscard]] const ItemFacts& factsOf(ItemId id) const { return (*m_document->analysis().facts)[id]; }
    [[nodiscard]] ItemId boxOf(std::string_view node) const { return outline().itemOf[model().nodeById.at(node)]; }
    [[nodiscard]] QPoint inView(QPointF point) const { return view().camera().toView(point).toPoint(); }

    [[nodiscard]] ItemId item(std::string_view label) const {
        for (const ItemId id : outline().items.ids())
            if (outline().items[id].label == label)
                return id;
        throw std::runtime_error("no box is labelled " + std::string(label));
    }

    void settle() const {
        if (!QTest::qWaitFor([&] { return view().isSettled(); }, 120'000))
            throw std::runtime_error("the graph was not drawn");
    }

    void open(const Project& project) {
        m_document = std::make_unique<Document>();
        m_canvas = std::make_unique<GraphCanvas>(*m_document, m_layouts);
        m_canvas->resize(960, 520);
        m_canvas->show();
        m_document->open(project);
        settle();
    }

    /// With a profile in which each tensor peaks at 1, but for those in `peaks`.
    Project profiled(const std::string& text, const std::map<std::string, float>& peaks) const {
        const std::filesystem::path path = m_scratch.write(text);
        const SubjectPtr subject = must(loadSubject(path));
        Profile profile{.fingerprint = subject->model->fingerprint, .device = "cpu", .samples = 1};
        for (const ValueId id : activationsOf(*subject->model)) {
            const std::string& name = subject->model->values[id].id;
            const float peak = peaks.contains(name) ? peaks.at(name) : 1;
            profile.tensors[name].range = {.min = 0.5F, .max = peak, .smallest = 0.5F, .count = 8};
        }
        must(saveProfile(profile, m_scratch.path("model.profile")));
        return {.model = path, .profile = m_scratch.path("model.profile")};
    }

    /// The stream grows to 20,000 in layer 5, where one product is past the limit too.
    Project jumpingDecoder() const {
        return profiled(smallDecoder(), {{"h6", 2e4F}, {"h7", 2e4F}, {"h8", 2e4F}, {"s5", 3e5F}});
    }

    void expand(ItemId group) const {
        view().setExpanded(group, true);
        settle();
    }

    void clickAt(QPointF inScene) const {
        view().centreOn(inScene);
        QTest::mouseClick(&view(), Qt::LeftButton, {}, inView(inScene));
        settle();
    }

    void press(Qt::Key key) const {
        QTest::keyClick(&view(), key);
        settle();
    }

    [[nodiscard]] std::vector<const Wire*> wiresInto(ItemId box) const {
        std::vector<const Wire*> wires;
        for (const Wire& wire : scene().wires)
            if (wire.connection.to == box)
                wires.push_back(&wire);
        return wires;
    }

    [[nodiscard]] static bool isOnBorder(const QRectF& rect, QPointF point) {
        return rect.adjusted(-1, -1, 1, 1).contains(point) && !rect.adjusted(1, 1, -1, -1).contains(point);
    }

    [[nodiscard]] std::filesystem::path unet(const QString& name) const {
        if (name != "sample")
            return skeleton(name.toStdString());
        must(writeSampleModel(m_scratch.path("sample.onnx")));
        return m_scratch.path("sample.onnx");
    }

private slots:
    void cleanup() {
        m_canvas.reset();
        m_document.reset();
    }

    void aUnetOpensAsAU_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<int>("levels");
        QTest::newRow("sdxl") << "sdxl_unet" << 3;
        QTest::newRow("sd15") << "sd15_unet" << 4;
        QTest::newRow("dynamo") << "tiny_unet_dynamo" << 3;
        QTest::newRow("sample") << "sample" << 2;
    }

    void aUnetOpensAsAU() {
        QFETCH(const QString, name);
        QFETCH(const int, levels);
        open({.model = unet(name)});
        QVERIFY(!scene().hasFallback);
        const QRectF bottom = scene().boxes[item("mid_block")].rect;
        QVERIFY(view().visibleArea().contains(bottom));
        for (int level = 0; level < levels; ++level) {
            const QRectF down = scene().boxes[item(std::format("down_blocks.{}", level))].rect;
            const QRectF up = scene().boxes[item(std::format("up_blocks.{}", levels - 1 - level))].rect;
            QCOMPARE(down.center().y(), up.center().y());
            QVERIFY(down.right() <= bottom.left() && bottom.right() <= up.left() && down.bottom() < bottom.top());
            QVERIFY(view().visibleArea().contains(down | up));
        }
    }

    void allNineSkipsOfSdxlLeadToTheirConcat() {
        open({.model = skeleton("sdxl_unet")});
        for (int block = 0; block < 3; ++block)
            expand(item(std::format("up_blocks.{}", block)));
        view().zoomBy(1 / view().camera().zoom, {});
        for (int skip = 0; skip < 9; ++skip) {
            const std::string name =
                std::format("/up_blocks.{}/Concat{}", skip / 3, std::array{"", "_1", "_2"}.at(skip % 3));
            const ItemId concat = boxOf(name);
            const ValueId tensor = model().nodes[model().nodeById.at(name)].input(1);
            const std::vector<const Wire*> wires = wiresInto(concat);
            QCOMPARE(wires.size(), 2U);
            const Wire& wire = *wires.back();
            QVERIFY(wire.kind == Wire::Kind::Skip &&
                    isOnBorder(scene().boxes[concat].rect, wire.path.currentPosition()));

            clickAt(wire.path.pointAtPercent(0.9));
            QCOMPARE(selected().value, tensor);
            press(Qt::Key_Up);
            QVERIFY(outline().contains(selected().items.front(), outline().itemOf[model().values[tensor].producer]));
            clickAt(wire.path.pointAtPercent(0.9));
            press(Qt::Key_Down);
            QCOMPARE(selected().items, std::vector{concat});
        }
        const Wire& outermost = *wiresInto(boxOf("/up_blocks.2/Concat_2")).back();
        view().centreOn(outermost.path.pointAtPercent(0.9));
        QTest::mouseDClick(&view(), Qt::LeftButton, {}, inView(outermost.path.pointAtPercent(0.9)));
        QCOMPARE(selected().items, std::vector{boxOf("/conv_in/Conv")});
        // At the usual size of 64, the deepest skip is a quarter as wide.
        QCOMPARE(labelOf(view().look(), wiresInto(boxOf("/up_blocks.0/Concat")).back()->connection), "1×1280×16×16");
    }

    void everyNodeShowsAllItsInputsAtAnyDepth_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"tiny_unet", "tiny_unet_dynamo", "tiny_bert"})
            QTest::newRow(name) << name;
    }

    void everyNodeShowsAllItsInputsAtAnyDepth() {
        QFETCH(const QString, name);
        open({.model = skeleton(name.toStdString())});
        view().setAllExpanded(true);
        settle();
        for (const NodeId node : model().nodes.ids()) {
            const ItemId box = outline().itemOf[node];
            if (outline().items[box].node != node)
                continue;
            std::set<ValueId> shown;
            for (const Connection& connection : scene().connectionsOf(box, true))
                shown.insert(connection.values.begin(), connection.values.end());
            for (const ValueId input : present(model().nodes[node].inputs))
                QVERIFY2(shown.contains(input) || !isFloat(model().values[input].type.element),
                         model().nodes[node].id.c_str());
        }
        for (const Wire& wire : scene().wires) {
            QVERIFY(isOnBorder(scene().boxes[wire.connection.from].rect, wire.path.elementAt(0)));
            QVERIFY(isOnBorder(scene().boxes[wire.connection.to].rect, wire.path.currentPosition()));
        }
        for (const Item& group : outline().items)
            for (const ItemId first : group.children)
                for (const ItemId second : group.children)
                    QVERIFY(first == second || !scene().boxes[first].rect.intersects(scene().boxes[second].rect));
    }

    void aCellOpensItsLayerBesideTheStack() {
        open({.model = m_scratch.write(smallDecoder())});
        const ItemId stack = item("u");
        for (const char* layer : {"u.5", "u.2"}) {
            clickAt(scene().cellOf(item(layer)).center());
            QCOMPARE(scene().boxes[stack].beside, item(layer));
            QCOMPARE_GT(scene().boxes[item(layer)].rect.left(), scene().boxes[stack].rect.right());
        }
        QCOMPARE(scene().boxes[item("u.5")].form, Scene::Form::Cell);
        QCOMPARE(wiresInto(boxOf("/net/u.2/7")).size(), 2U);

        m_document->selection().selectNodes({model().nodeById.at("/net/u.6/5")});
        settle();
        QVERIFY(scene().isOpen(item("u.6")) && !scene().isOpen(item("u.2")) && !scene().isOpen(stack));
        QVERIFY(view().visibleArea().contains(scene().boxes[boxOf("/net/u.6/5")].rect));
        view().setAllExpanded(true);
        settle();
        QVERIFY(scene().isOpen(stack) && scene().isOpen(item("u.2")) && scene().isOpen(item("u.6")));
    }

    void aStubIsFollowedByMouseAndAnEdgeByKeyboard() {
        open({.model = m_scratch.write(smallDecoder())});
        const Scene::Box& stack = scene().boxes[item("u")];
        const auto mask = std::ranges::find(stack.stubs, "→ mask", &Stub::text);
        QVERIFY(mask != stack.stubs.end());
        const QPointF point = mask->rect.center() + stack.rect.topLeft();
        QTest::mouseMove(&view(), inView(point));
        QVERIFY(view().look().hovered && *view().look().hovered == mask->connection);
        clickAt(point);
        QCOMPARE(selected().value, model().valueById.at("bias"));
        press(Qt::Key_Up);
        QCOMPARE(selected().items, std::vector{item("mask and rotary")});

        m_document->selection().selectNodes({model().nodeById.at("/net/u.2/7")});
        settle();
        std::set<ValueId> inputs;
        for (int turn = 0; turn < 2; ++turn) {
            press(Qt::Key_BracketLeft);
            inputs.insert(selected().value);
        }
        QCOMPARE(inputs, (std::set{model().valueById.at("h2"), model().valueById.at("v2")}));
    }

    void aMergedDecoderOpensOnItsLayers() {
        open({.model = m_scratch.write(mergedDecoder())});
        const auto isStackInSight = [&](const Scene::Box& box) {
            return box.form == Scene::Form::Stack && view().visibleArea().contains(box.rect);
        };
        QVERIFY(std::ranges::any_of(scene().boxes, isStackInSight));
        QCOMPARE_GE(view().camera().zoom, Camera::legible);
        QCOMPARE(detailOf(view().look(), item("cache")), "8 inputs · 8 outputs");
    }

    void theCellsShowWhereTheStreamJumps() {
        open(jumpingDecoder());
        QVERIFY(detailOf(view().look(), item("u")).endsWith("×20,000 in u.5"));
        const QImage picture = view().grab().toImage();
        const auto middleOf = [&](const char* layer) {
            return picture.pixelColor(inView(scene().cellOf(item(layer)).center()));
        };
        QVERIFY(middleOf("u.3") == middleOf("u.4") && middleOf("u.4") != middleOf("u.5") &&
                middleOf("u.5") == middleOf("u.6"));
    }

    void onlyWhatWillBreakIsRed() {
        open(jumpingDecoder());
        const ItemId product = boxOf("/net/u.5/3");
        QCOMPARE(factsOf(rootItem).nodes, model().nodes.size());
        QVERIFY(factsOf(product).peak == 3e5F && factsOf(product).kept == 1 && factsOf(rootItem).breaking == 0);
        QCOMPARE_NE(view().look().swatchOf(item("u")).hue, breakingSwatch().hue);
        QVERIFY(view().look().swatchOf(item("u.1")).isNeutral());

        m_document->editBlockList("Force", {{{RuleKind::Node, "/net/u.5/3"}, Choice::Allow}});
        settle();
        QVERIFY(factsOf(product).breaking == 1 && factsOf(rootItem).breaking == 1);
        QCOMPARE(view().look().swatchOf(item("u")).hue, breakingSwatch().hue);
    }

    void aFusionCuresAnOverflowAndKeepsTheSelection() {
        open(profiled(R"(g (float[1, 2, 4] x) => (float[1, 2, 4] y)
            <float two = {2}, float tiny = {0.001}, float[4] gain = {1, 2, 3, 4}, float[4] shift = {1, 1, 2, 2}> {
            ["/a/first"] h = Neg(x)
            ["/a/mean"] m = ReduceMean<axes = [-1]>(h) ["/a/sub"] d = Sub(h, m) ["/a/square"] s = Pow(d, two)
            ["/a/spread"] v = ReduceMean<axes = [-1]>(s) ["/a/add"] e = Add(v, tiny) ["/a/root"] r = Sqrt(e)
            ["/a/div"] n = Div(d, r) ["/a/gain"] g = Mul(n, gain) ["/a/shift"] z = Add(g, shift)
            ["/b/0"] t = Tanh(z) ["/b/1"] y = Neg(t) })",
                      {{"x", 1e3F}, {"h", 1e3F}, {"d", 1e3F}, {"s", 1e6F}}));
        QCOMPARE(factsOf(boxOf("/a/square")).kept, 1U);
        m_document->editFusions("Fuse", {.rules = {"layer-norm"}});
        settle();
        QVERIFY(factsOf(rootItem).kept == 0 && factsOf(rootItem).breaking == 0);

        Selection& selection = m_document->selection();
        const auto showFused = [&](bool showsFused) {
            m_document->analyser().setShowsFused(showsFused);
            settle();
        };
        selection.selectNodes({model().nodeById.at("/a/square")});
        showFused(true);
        QCOMPARE(model().nodes[selection.onlyNode()].op, "LayerNormalization");
        showFused(false);
        QCOMPARE(std::ranges::count(selection.nodes(), model().nodeById.at("/a/square")), 1);
        selection.selectItems({item("a")});
        showFused(true);
        QCOMPARE(selected().items, std::vector{item("a")});
        selection.selectValue(model().valueById.at("t"));
        showFused(false);
        QCOMPARE(selected().value, model().valueById.at("t"));
    }

    void aGroupKnowsItsCosts() {
        open({.model = m_scratch.write(R"(g (float[3, 2] x) => (float[3, 2] y) <float[2, 2] w = {1, 2, 3, 4}> {
            ["/a/0"] p = MatMul(x, w) ["/a/1"] q = Neg(p) ["/b/0"] r = Neg(q) ["/b/1"] y = Abs(r) })")});
        const OutlineCosts costs = must(m_document->analysis().gatherCosts());
        QVERIFY(costs.ofItem[item("a")].parameters == 4 && costs.ofItem[item("b")].parameters == 0);
        // Six sums of two products, and one operation for each element that Neg makes.
        QCOMPARE(costs.ofItem[item("a")].operations, (6 * 2 * 2) + 6);
        QVERIFY(costs.ofItem[item("b")].seconds > 0 &&
                costs.ofItem[rootItem].seconds > costs.ofItem[item("a")].seconds);
    }

    void marksReplaceTheColoursAndTheCameraTellsWhatIsInSight() {
        open({.model = m_scratch.write(smallDecoder())});
        Marks marks{{{Qt::red, "!", "Changed"}, {Qt::blue, "=", "Renamed"}},
                    decltype(Marks::ofNode)(model().nodes.size())};
        marks.ofNode[model().nodeById.at("/net/u.1/0")] = 1;
        for (const char* node : {"/net/u.2/0", "/net/u.3/0"})
            marks.ofNode[model().nodeById.at(node)] = 0;
        view().setMarks(marks);
        QCOMPARE(detailOf(view().look(), item("u")), "2 changed");
        QCOMPARE(view().look().swatchOf(item("u.1")).name, "Renamed");

        view().fit();
        QCOMPARE(view().nodesInSight().size(), model().nodes.size());
        Camera camera{.zoom = Camera::closest};
        camera.pin(scene().boxes[item("u")].rect.center(), view().rect().center());
        view().setCamera(camera);
        const std::vector<NodeId> nodes = view().nodesInSight();
        QCOMPARE(nodes, outline().nodesIn(item("u")));
    }
};

QTEST_MAIN(CanvasTest)
#include "canvas_test.moc"
