#include "core/base/staged_file.h"
#include "core/convert/project.h"
#include "core/export/export_model.h"
#include "core/interchange/block_list_file.h"
#include "core/sample/sample_model.h"
#include "tests/fixtures.h"

#include "core/cost/machine.h"
#include "core/interchange/placement_file.h"
#include <QTest>

using namespace halfscope;
using namespace halfscope::test;
namespace fs = std::filesystem;

class StorageTest final : public QObject {
    Q_OBJECT

private slots:
    void filesOfFormat1StillOpen() {
        const Project project = must(loadProject(testData("format-1/model.halfscope")));
        const SubjectPtr subject = must(loadSubject(project.model));
        const BlockList rules{{{RuleKind::Node, "Relu@a"}, Choice::Block},
                              {{RuleKind::Node, "/b/Mul"}, Choice::Block},
                              {{RuleKind::Op, "Tanh"}, Choice::Allow},
                              {{RuleKind::Scope, "b"}, Choice::Block},
                              {{RuleKind::Pattern, "Mu+l"}, Choice::Block}};
        QCOMPARE(project.fingerprint, subject->model->fingerprint);
        QVERIFY((project.options == PlanOptions{rules, 40000, true}));

        const LoadedBlockList list =
            must(loadBlockList(testData("format-1/model.json"), *subject->model, subject->scopes));
        QVERIFY(list.rules == rules && list.notices.empty());

        const RangeTable ranges = must(profiledRanges(*subject->model, must(loadProfile(project.profile))));
        QVERIFY(ranges.notices.empty());
        QVERIFY((*ranges.find(subject->model->valueById.at("b")) ==
                 Range{.min = 0, .max = 90000, .smallest = 90000, .count = 2, .zero = 1}));
    }

    void filesOfFormat2StillOpen() {
        const Project project = must(loadProject(testData("format-2/model.halfscope")));
        const SubjectPtr subject = must(loadSubject(project.model));
        PlanOptions wanted = must(loadProject(testData("format-1/model.halfscope"))).options;
        wanted.convertsEnd = {{"y", false}};
        wanted.format = Format::Bf16;
        wanted.target = "onnx";
        wanted.release = "1.32";
        wanted.keepsKernels = false;
        wanted.pins.rules = {{.device = Device::Cpu, .op = "Tanh"}, {.device = Device::Gpu, .scope = "b"}};
        const FusionOptions fusion{
            .rules = {"dead", "gelu"}, .raisesOpset = true, .skipped = {"gelu@y"}, .dequantized = {ElementType::Int8}};
        QVERIFY(project.fusion == fusion);
        QVERIFY(project.options == wanted);
        QVERIFY(must(loadPins(testData("format-2/pins.json"), *subject->model, subject->scopes)).pins == wanted.pins);
        QCOMPARE(must(loadMachine(testData("format-2/devices.json"))).cpu.matrixGflops, 123.0);

        const TensorProfile tensor = must(loadProfile(project.profile)).tensors.at("b");
        QVERIFY((tensor.exponents == Histogram{16, {1}} && tensor.shapes == std::vector<Extents>{{2}}));
        QCOMPARE(tensor.peakSample, "sample.npz");
    }

    void earlierProjectsHaveRandomInputsAndKeepTheirFusions() {
        const Project first = must(loadProject(testData("format-1/model.halfscope")));
        const Project second = must(loadProject(testData("format-2/model.halfscope")));
        QVERIFY(!first.isFusionChosen && second.isFusionChosen);
        for (Project project : {first, second}) {
            QVERIFY(std::exchange(project.predatesCheck, false));
            QVERIFY(project.inputs == InputChoice() && !project.errorLimit && project.fusion.packsForCuda);
            const Scratch scratch;
            must(saveProject(project, scratch.path("again.halfscope")));
            QVERIFY(must(loadProject(scratch.path("again.halfscope"))) == project);
        }
    }

    void version3Opens() {
        const Project project = must(loadProject(testData("format-3/model.halfscope")));
        const fs::path folder = project.model.parent_path();
        const InputChoice wanted{.kind = InputChoice::Kind::Files,
                                 .prompts = {"Où est la gare ?"},
                                 .media = {folder / "cat.png"},
                                 .steps = 4,
                                 .files = {folder / "sample.npz"},
                                 .random = {.dims = {{"n", 3}},
                                            .count = 2,
                                            .seed = 7,
                                            .distributions = {{"x", must(Distribution::parse("uniform(0, 9)"))}}}};
        QVERIFY(project.inputs == wanted);
        QVERIFY(project.errorLimit == 0.01 && !project.isFusionChosen && !project.fusion.packsForCuda);
        QVERIFY(project.fusion.rescales && project.fusion.rules.contains("gelu"));
    }

    void aProjectMovesWithItsFolder() {
        const Scratch scratch;
        const Project project{scratch.write("g (float[2] x) => (float[2] y) { y = Abs(x) }", "old/models/m.onnx"),
                              "0",
                              scratch.path("old/m.profile"),
                              {.blockList = {{{RuleKind::Node, "\"odd\" ✓"}, Choice::Allow}}, .threshold = 7}};
        must(saveProject(project, scratch.path("old/p.halfscope")));
        fs::rename(scratch.path("old"), scratch.path("new"));
        const Project moved = must(loadProject(scratch.path("new/p.halfscope")));
        QVERIFY(isSameFile(moved.model, scratch.path("new/models/m.onnx")));
        QVERIFY(moved.profile == moved.model.parent_path().parent_path() / "m.profile" &&
                moved.options == project.options);
    }

    void aCancelledExportLeavesTheEarlierFileAndNoOther_data() {
        QTest::addColumn<QString>("stage");
        QTest::newRow("while writing") << "Writing weights";
        QTest::newRow("at the last moment") << "Saving";
    }

    void aCancelledExportLeavesTheEarlierFileAndNoOther() {
        QFETCH(const QString, stage);
        const Scratch scratch;
        must(writeSampleModel(scratch.path("model.onnx")));
        must(writeWholeFile(scratch.path("half.onnx"), "earlier"));
        const SubjectPtr subject = must(loadSubject(scratch.path("model.onnx")));
        const RangeTable ranges = constantRanges(*subject->model);
        std::stop_source stop;
        const JobContext job{stop.get_token(), [&](const Progress& progress) {
                                 if (progress.stage == stage.toStdString())
                                     stop.request_stop();
                             }};
        const auto exported = exportModel(must(makePlan(subject, ranges, {})), ranges, scratch.path("half.onnx"), job);
        QVERIFY(!exported && exported.error().isCancellation());
        QCOMPARE(must(readWholeFile(scratch.path("half.onnx"))), "earlier");
        QCOMPARE(std::distance(fs::directory_iterator(scratch.path()), {}), 2);
    }

    void aModelThatChangedOnDiskIsNotRead() {
        const Scratch scratch;
        must(writeSampleModel(scratch.path("model.onnx")));
        const SubjectPtr subject = must(loadSubject(scratch.path("model.onnx")));
        fs::resize_file(scratch.path("model.onnx"), 100);
        RangeTable ranges = constantRanges(*subject->model);
        const Result<> scanned = scanWeights(*subject->model, ranges, {});
        QVERIFY(!scanned && scanned.error().message.find("has changed") != std::string::npos);
    }
};

QTEST_GUILESS_MAIN(StorageTest)
#include "storage_test.moc"
