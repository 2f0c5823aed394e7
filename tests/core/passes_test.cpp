#include "core/convert/inheritance.h"
#include "core/export/export_model.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/rewrite/fusion/fuse.h"
#include "tests/fixtures.h"

#include <QTest>

using namespace halfscope;
using namespace halfscope::test;

namespace {

/// The normalization multiplies the first filter by 2 and the second by 10.
constexpr const char* convolution = R"(g (float[1,2,3,3] x) => (float[1,2,3,2] y)
    <float[2,2,1,2] kernel = {1, 2, 3, 4, 5, 6, 7, 8}, float[2] gain = {2, 10}, float[2] shift = {0.5, -0.5},
     float[2] mean = {0, 0}, float[2] variance = {1, 1}> {
    [conv] c = Conv(x, kernel)
    [norm] y = BatchNormalization<epsilon = 0.0>(c, gain, shift, mean, variance) })";

} // namespace

class PassesTest final : public QObject {
    Q_OBJECT

private slots:
    void twoPassesThatEachDeriveWeightsChain() {
        const Scratch scratch;
        const SubjectPtr subject = must(loadSubject(scratch.write(convolution)));
        const Model& source = *subject->model;
        const auto ranges = std::make_shared<RangeTable>(constantRanges(source));
        ranges->tensors[source.valueById.at("y")] = TensorProfile{{.min = -3, .max = 7, .count = 12}};
        const std::array passes{fusionPass({{"conv-batch-norm"}}), fusionPass({{"channels-last"}})};
        const StagePtr stage =
            must(runPasses(std::make_shared<Stage>(subject->model, ranges), passes, Target::named("cuda", {}), {}));

        const auto conv = std::ranges::find(stage->model->nodes, "NhwcConv", &Node::op);
        const NodeId id = stage->model->nodeById.at(conv->id);
        const std::vector both{source.nodeById.at("conv"), source.nodeById.at("norm")};
        QVERIFY(stage->fromSource.membersOf({&id, 1}) == both);
        QCOMPARE(stage->findings.matches.size(), 2U);
        QVERIFY(stage->findings.matches.back().nodes == both);
        QCOMPARE(stage->ranges->find(conv->output(0))->max, 7.0F);

        const PlanOptions options{.blockList = {{{RuleKind::Node, "conv"}, Choice::Block}}};
        const PlanPtr plan = must(planRewritten(std::make_shared<Subject>(stage->model), *stage,
                                                *must(makePlan(subject, *ranges, options)), options));
        QVERIFY(plan->nodes[id].isBlocked());

        must(exportModel(plan, *stage->ranges, scratch.path("out.onnx")));
        const ModelPtr written = must(loadModel(scratch.path("out.onnx")));
        const Node& node = written->nodes[written->nodeById.at(conv->id)];
        const auto weight = [&](std::size_t slot) {
            return must(written->file->store().numbers(*written->values[node.input(slot)].constant));
        };
        QCOMPARE(weight(1), (std::vector<double>{2, 6, 4, 8, 50, 70, 60, 80}));
        QCOMPARE(weight(2), (std::vector<double>{0.5, -0.5}));
    }
};

QTEST_APPLESS_MAIN(PassesTest)
#include "passes_test.moc"
