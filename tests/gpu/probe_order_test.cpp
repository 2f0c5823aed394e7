#include "core/ranges/range_table.h"
#include "gpu/devices.h"
#include "gpu/probed_run.h"
#include "gpu/runnable/runnable_model.h"
#include "tests/fixtures.h"
#include <QTest>

using namespace halfscope;
using namespace halfscope::test;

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
        const ModelPtr model = scratch.load(text + "}")->model;

        // Few addresses mean that tensors were freed as the run went on.
        std::size_t calls = 0;
        std::set<const std::byte*> addresses;
        ProbedRun run{activationsOf(*model)};
        run.onCpu = [&](OrtKernelContext*, std::int64_t, const TensorView& tensor) {
            ++calls;
            addresses.insert(tensor.data.data());
            return Result<>();
        };
        run.afterSample = [](std::size_t, const std::vector<Array>&, double) { return Result<>(); };
        must(runProbed(*model, must(randomSamples(model, {})), must(Result<Engine>(Devices({}).open(EngineKind::Cpu))),
                       run, {}));

        QCOMPARE(calls, (3 * blocks) + 1);
        QCOMPARE_LE(addresses.size(), 8U);
    }
};

QTEST_GUILESS_MAIN(ProbeOrderTest)
#include "probe_order_test.moc"
