#include "core/hierarchy/outline.h"
#include "tests/fixtures.h"
#include "tests/small_decoder.h"

#include <QTest>

using namespace halfscope;
using namespace halfscope::test;

namespace {

OutlinePtr outlineOf(const SubjectPtr& subject, const OutlineOptions& options = {}) {
    return makeOutline(*subject->model, subject->scopes, options);
}

OutlinePtr outlineOf(const std::string& name, const OutlineOptions& options = {}) {
    return outlineOf(must(loadSubject(skeleton(name))), options);
}

QString titleOf(const Item& item) {
    return QString::fromStdString(item.repeats > 0 ? std::format("{} x{}", item.label, item.repeats) : item.label);
}

QStringList childrenOf(const Outline& outline, ItemId group = rootItem) {
    QStringList titles;
    for (const ItemId child : outline.items[group].children)
        titles << titleOf(outline.items[child]);
    return titles;
}

/// The links between the top-level groups whose names hold "block".
QStringList blockLinks(const Outline& outline) {
    const QStringList titles = childrenOf(outline);
    QStringList links;
    for (const Link& link : outline.items[rootItem].links)
        if (titles[link.from].contains("block") && titles[link.to].contains("block") &&
            !(titles[link.from] + titles[link.to]).contains("shared"))
            links << titles[link.from] + ">" + titles[link.to];
    links.sort();
    return links;
}

void verifySound(const Model& model, const Outline& outline) {
    const std::vector<NodeId> nodes = outline.nodesIn(rootItem);
    QVERIFY(std::ranges::equal(nodes, model.nodes.ids()));
    for (const Item& item : outline.items) {
        QCOMPARE_LE(item.children.size(), 160U);
        QVERIFY(std::ranges::all_of(item.links, [](const Link& link) { return link.from < link.to; }));
    }
}

} // namespace

class OutlineTest final : public QObject {
    Q_OBJECT

private slots:
    void aUnetHasOnlyItsTrueSkips_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"sdxl_unet", "tiny_unet", "tiny_unet_dynamo"})
            QTest::newRow(name) << name;
    }

    void aUnetHasOnlyItsTrueSkips() {
        QFETCH(const QString, name);
        const QStringList expected{
            "down_blocks.0>down_blocks.1", "down_blocks.0>up_blocks.1", "down_blocks.0>up_blocks.2",
            "down_blocks.1>down_blocks.2", "down_blocks.1>up_blocks.0", "down_blocks.1>up_blocks.1",
            "down_blocks.2>mid_block",     "down_blocks.2>up_blocks.0", "mid_block>up_blocks.0",
            "up_blocks.0>up_blocks.1",     "up_blocks.1>up_blocks.2"};
        QCOMPARE(blockLinks(*outlineOf(name.toStdString())).join(' '), expected.join(' '));
    }

    void fluxIsAChainOfTwoStacks() {
        const QStringList titles = childrenOf(*outlineOf("flux_transformer"));
        QCOMPARE(titles.filter(" x").join(", "), "transformer_blocks x19, single_transformer_blocks x38");
        QCOMPARE_LE(titles.size(), 32);
    }

    void onlyAUnetIsAU() {
        const auto isU = [](const Item& item) { return !item.levels.empty(); };
        for (const char* name : {"flux_transformer", "vae_decoder", "tiny_bert"})
            QVERIFY2(std::ranges::none_of(outlineOf(name)->items, isU), name);
        const OutlinePtr nameless = outlineOf(Scratch().load(R"(g (float[1, 1, 8, 8] x) => (float[1, 1, 8, 8] y)
            <float[4] twice = {1, 1, 2, 2}> {
            a = Relu(x) b = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(a)
            c = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(b) d = Tanh(c)
            e = Resize(d, , twice) f = Add(e, b) h = Resize(f, , twice) y = Add(h, a) })"));
        const QStringList titles = childrenOf(*nameless);
        QStringList levels;
        for (const auto& [down, up] : nameless->items[rootItem].levels)
            levels << titles[down] + ">" + titles[up];
        QCOMPARE(levels, QStringList({"Relu>Add", "MaxPool>Add"}));
    }

    void aDecodersSideWorkIsFoundByItsRole() {
        const SubjectPtr subject = Scratch().load(smallDecoder());
        const OutlinePtr outline = outlineOf(subject);
        verifySound(*subject->model, *outline);
        QCOMPARE(childrenOf(*outline), QStringList({"x", "where", "open", "cache", "net", "y"}));
        QCOMPARE(childrenOf(*outline, outline->items[rootItem].children[4]),
                 QStringList({"Neg", "mask and rotary", "u x8", "Tanh"}));
        for (const auto& [tensor, role] :
             {std::pair("wave", "rotary"), {"bias", "mask"}, {"a3", "cache"}, {"b3", "cache"}})
            QCOMPARE(outline->stubs.at(subject->model->valueById.at(tensor)).name, role);
    }

    void aMaskFromATableIsAPositionBias() {
        const std::string text =
            QString::fromStdString(smallDecoder())
                .replace("bias = Exp(shut)", "table = Constant<value = float[2, 1] {1, 2}>() at = Cast<to = 7>(shut) "
                                             "rows = Gather(table, at) bias = Squeeze(rows)")
                .toStdString();
        const SubjectPtr subject = Scratch().load(text);
        QCOMPARE(outlineOf(subject)->stubs.at(subject->model->valueById.at("bias")).name, "position bias");
    }

    void eachSimplificationCanBeSwitchedOff() {
        const SubjectPtr subject = must(loadSubject(skeleton("sdxl_unet")));
        const auto count = [&](const OutlineOptions& options, auto predicate) {
            const OutlinePtr outline = outlineOf(subject, options);
            verifySound(*subject->model, *outline);
            return std::ranges::count_if(outline->items, predicate);
        };
        const auto isWeight = [](const Item& item) {
            return item.kind == Item::Kind::Weight || item.label == "Constant";
        };
        const auto isShape = [](const Item& item) { return item.label == "Shape"; };
        const auto hasStub = [](const Item& item) { return !item.stubsIn.empty(); };
        const auto isStack = [](const Item& item) { return item.repeats > 0; };
        QVERIFY(count({}, isWeight) == 0 && count({.foldsConstants = false}, isWeight) > 0);
        QVERIFY(count({}, isShape) == 0 && count({.foldsShapeArithmetic = false}, isShape) > 0);
        QVERIFY(count({}, hasStub) > 0 && count({.usesStubs = false}, hasStub) == 0);
        QVERIFY(count({}, isStack) > 0 && count({.stacksRepeats = false}, isStack) == 0);
    }

    void aScopeThatIsEnteredTwiceIsSplit() {
        const SubjectPtr subject = Scratch().load(R"(g (float[2] x) => (float[2] y) {
            ["/a/0"] p = Abs(x) ["/a/1"] q = Abs(p) ["/b/0"] r = Neg(q) ["/a/2"] s = Abs(r) ["/a/3"] y = Abs(s) })");
        QCOMPARE(childrenOf(*outlineOf(subject)), QStringList({"x", "a", "Neg", "a (2)", "y"}));
    }

    void aNamelessGraphIsCutWhereOneTensorIsLive() {
        std::string text = "g (float[2] v0) => (float[2] v900) {";
        for (int block = 0; block < 900; ++block)
            text += std::format("a{0} = Relu(v{0}) b{0} = Tanh(a{0}) v{1} = Add(v{0}, b{0}) ", block, block + 1);
        const SubjectPtr subject = Scratch().load(text + "}");
        const OutlinePtr outline = outlineOf(subject);
        verifySound(*subject->model, *outline);
        for (const Link& link : outline->items[rootItem].links)
            QVERIFY(link.to == link.from + 1 && link.values.size() == 1);
    }

    void bodiesAndFunctionsAreGroups() {
        const SubjectPtr subject = Scratch().load(R"(g (float[2] x, bool c) => (float[2] y) {
            [call] t = local.Twice(x)
            [choose] y = If(c) <then_branch = a () => (r) { q = Abs(t) r = Neg(q) }, else_branch = b () => (r) { q = Neg(t) r = Abs(q) }> }
            <domain: "local", opset_import: ["": 17]> Twice (v) => (r) { h = Tanh(v) r = Tanh(h) })");
        const OutlinePtr outline = outlineOf(subject);
        verifySound(*subject->model, *outline);
        QCOMPARE(childrenOf(*outline), QStringList({"x", "c", "call", "choose", "y"}));
        QCOMPARE(childrenOf(*outline, outline->items[rootItem].children[3]),
                 QStringList({"then_branch", "else_branch", "If"}));
    }
};

QTEST_GUILESS_MAIN(OutlineTest)
#include "outline_test.moc"
