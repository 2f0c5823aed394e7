#include "gpu/self_check.h"

#include "core/base/draws.h"
#include "core/ranges/kernels.h"
#include "gpu/platform.h"
#include "gpu/runnable/small_models.h"

namespace halfscope {
namespace {

/// Far above what the order of float32 sums explains, and below the faults that were seen.
constexpr double tolerance = 2e-3;

/// The largest difference over the largest magnitude, where the wanted floats are finite.
double differenceOf(const Array& wanted, const Array& found) {
    if (wanted.shape != found.shape)
        return Range::infinity;
    if (wanted.type != ElementType::Float32)
        return wanted.bytes == found.bytes ? 0 : Range::infinity;
    const std::span<const float> want = asFloats(wanted.bytes);
    const std::span<const float> got = asFloats(found.bytes);
    float worst = 0;
    for (std::size_t index = 0; index < want.size(); ++index)
        if (std::isfinite(want[index]))
            worst = std::max(worst, std::isfinite(got[index]) ? std::abs(got[index] - want[index]) : Range::infinity);
    return worst == 0 ? 0 : worst / measure(want).peak();
}

/// `graph` is in ONNX's text format, and takes one square matrix, x.
Result<> checkOn(const Engine& engine, std::string_view graph) {
    constexpr std::int64_t side = 37;
    HS_ASSIGN(const RunnableModel model,
              runnableFromText(formatted(R"(<ir_version: 8, opset_import: ["": 17]> {})", graph).c_str()));
    Draws draws(1);
    std::vector<double> numbers(side * side);
    std::ranges::generate(numbers, [&] { return draws.uniform(); });
    Sample sample;
    HS_ASSIGN(sample["x"], makeArray(ElementType::Float32, {side, side}, numbers));
    HS_ASSIGN(const std::vector<Array> wanted, runOnce(engine.onCpu(), model, sample, {}));
    const MutedErrors muted; // This first session starts the driver.
    return compareWith(wanted, engine, model, sample, {});
}

} // namespace

Result<std::vector<Array>> runOnce(const Engine& engine, const RunnableModel& model, Sample& sample,
                                   const JobContext& job) {
    HS_ASSIGN(const Session session, Session::create(engine, model, {}));
    return session.run(sample, Session::Outputs::Keep, job);
}

Result<> compareWith(const std::vector<Array>& wanted, const Engine& engine, const RunnableModel& model, Sample& sample,
                     const JobContext& job) {
    HS_ASSIGN(const std::vector<Array> found, runOnce(engine, model, sample, job));
    for (std::size_t slot = 0; slot < wanted.size(); ++slot)
        if (const double difference = differenceOf(wanted[slot], found[slot]); difference > tolerance)
            return fail("in float32 it differs from the CPU by {:.2g}%", 100 * difference);
    return {};
}

Result<> checkAdapter(const Engine& engine) {
    return within(
        formatted("{} failed its self-check", engine.reason),
        checkOn(engine, "check (float[n,n] x) => (float[n,n] y) { p = MatMul(x, x) s = Softmax(p) y = Add(s, x) }"));
}

Result<> checkCopies(const Engine& engine) {
    // The shape of Relu's result makes the runtime launch a kernel, which fails on a card that it was not built for.
    return within(
        formatted("{} failed its self-check", engine.deviceName()),
        checkOn(engine,
                "check (float[n,n] x) => (float[n,n] y, int64[2] s) { y = Identity(x) r = Relu(x) s = Shape(r) }"));
}

} // namespace halfscope
