#include "core/writer/probed_model.h"
#include "gpu/probe_op.h"
#include "gpu/session.h"
#include "tests/fixtures.h"

#include <QTest>

#include <set>

using namespace halfscope;
using namespace halfscope::test;

namespace {

/// Notes where each tensor lies. Few addresses mean that tensors were freed as the run went on.
class AddressRecorder final : public Reducer {
public:
    [[nodiscard]] const char* provider() const override { return "CPUExecutionProvider"; }
    Result<SlotProfiles> collect() override { return {}; }

    Result<> reduce(const OrtKernelContext* /*context*/, const ProbedTensor& tensor) override {
        ++calls;
        addresses.insert(tensor.data.data());
        return {};
    }

    std::size_t calls = 0;
    std::set<const std::byte*> addresses;
};

} // namespace

/// The order of probes rests on undocumented behaviour of the runtime, so a new release may break it.
class ProbeOrderTest final : public QObject {
    Q_OBJECT

private slots:
    void probesKeepNoTensorAlive() {
        constexpr std::size_t blocks = 100;
        std::string text = std::format("g (float[4096] v0) => (float[4096] v{}) {{", blocks);
        for (std::size_t block = 0; block < blocks; ++block)
            text += std::format("a{0} = Sin(v{0}) b{0} = Cos(v{0}) v{1} = Add(a{0}, b{0}) ", block, block + 1);
        const Scratch scratch;
        const ProbedModel probed = must(addProbes(*scratch.load(text + "}")->model));

        const Runtime runtime = must(Runtime::open({}));
        AddressRecorder recorder;
        const ProbeOp probe(runtime, recorder);
        const Session session = must(Session::create(
            runtime, {probed.bytes, probed.dataFolder, {std::format("v{}", blocks)}, ProbedModel::domain, {&probe}}));
        Sample sample{{"v0", must(makeArray(ElementType::Float32, {4096}, std::vector<double>(4096)))}};
        must(session.run(sample, {}));
        QCOMPARE(recorder.calls, (3 * blocks) + 1);
        QCOMPARE_LE(recorder.addresses.size(), 8U);
    }
};

QTEST_GUILESS_MAIN(ProbeOrderTest)
#include "probe_order_test.moc"
