#include "gpu/fused_op_checker.h"

#include "core/base/draws.h"
#include "core/model/half_format.h"
#include "core/ranges/kernels.h"
#include "gpu/platform.h"
#include "gpu/runnable/small_models.h"
#include "gpu/session.h"

namespace halfscope {
namespace {

/// Far above what the order of float32 sums explains, and below the faults that were seen.
constexpr double tolerance = 2e-3;

Array widened(const TensorView& tensor) {
    if (!isHalf(tensor.type))
        return {tensor.type, tensor.shape, {tensor.data.begin(), tensor.data.end()}};
    Array array{ElementType::Float32, tensor.shape, std::vector<std::byte>(tensor.count * sizeof(float))};
    widen(tensor.type, {reinterpret_cast<const std::uint16_t*>(tensor.data.data()), tensor.count},
          {reinterpret_cast<float*>(array.bytes.data()), tensor.count});
    return array;
}

Result<std::vector<Array>> runOnce(const Engine& engine, const RunnableModel& model, Sample& sample,
                                   const JobContext& job) {
    HS_ASSIGN(const Session session, Session::create(engine, model, {}));
    return session.run(sample, Session::Outputs::Keep, job);
}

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

Result<> compareWith(const std::vector<Array>& wanted, const Engine& engine, const RunnableModel& model, Sample& sample,
                     const JobContext& job) {
    HS_ASSIGN(const std::vector<Array> found, runOnce(engine, model, sample, job));
    for (std::size_t slot = 0; slot < wanted.size(); ++slot)
        if (const double difference = differenceOf(wanted[slot], found[slot]); difference > tolerance)
            return fail("in float32 it differs from the CPU by {:.2g}%", 100 * difference);
    return {};
}

} // namespace

Result<> checkAdapter(const Engine& engine) {
    constexpr std::int64_t side = 37;
    HS_ASSIGN(const RunnableModel model, runnableFromText(R"(<ir_version: 8, opset_import: ["": 17]>
        check (float[n,n] x) => (float[n,n] y) { p = MatMul(x, x) s = Softmax(p) y = Add(s, x) })"));
    Draws draws(1);
    std::vector<double> numbers(side * side);
    std::ranges::generate(numbers, [&] { return draws.uniform(); });
    Sample sample;
    HS_ASSIGN(sample["x"], makeArray(ElementType::Float32, {side, side}, numbers));
    HS_ASSIGN(const std::vector<Array> wanted, runOnce(engine.onCpu(), model, sample, {}));
    const MutedErrors muted; // This first session starts the driver.
    return within(formatted("{} failed its self-check", engine.reason), compareWith(wanted, engine, model, sample, {}));
}

CustomOp::Compute FusedOpChecker::witnessFor(const Runtime& runtime, const RunnableModel& model) {
    return [this, &runtime, &model](OrtKernelContext* context, std::int64_t slot, const TensorView&) {
        return keep(runtime, model.fusedNodes[slot], context);
    };
}

Result<> FusedOpChecker::keep(const Runtime& runtime, const FusedNode& node, OrtKernelContext* context) {
    std::size_t count = 0;
    HS_TRY(runtime.check(runtime.api().KernelContext_GetInputCount(context, &count)));
    std::vector<TensorView> inputs(count);
    CaseKey key(node.form, {});
    for (std::size_t slot = 0; slot < count; ++slot) {
        const OrtValue* value = nullptr;
        HS_TRY(runtime.check(runtime.api().KernelContext_GetInput(context, slot, &value)));
        HS_ASSIGN(inputs[slot], viewTensor(runtime, value));
        key.second.push_back(inputs[slot].shape);
    }
    const std::scoped_lock lock(m_mutex);
    if (!m_distrusted.contains(node.op) && m_seen.insert(std::move(key)).second)
        std::ranges::transform(inputs, std::back_inserter(m_kept.emplace_back(node).inputs), widened);
    return {};
}

Result<bool> FusedOpChecker::checkKept(const Engine& engine, const JobContext& job) {
    const std::size_t distrustedBefore = m_distrusted.size();
    for (auto& [node, inputs] : std::exchange(m_kept, {})) {
        if (m_distrusted.contains(node.op))
            continue;
        auto [model, sample] = isolate(node, std::move(inputs));
        const Result<std::vector<Array>> wanted = runOnce(engine.onCpu(), model, sample, job);
        const Result<> agreed = wanted ? compareWith(*wanted, engine, model, sample, job) : Result<>();
        HS_TRY(job.checkpoint());
        if (!wanted)
            m_unchecked.emplace(node.op, wanted.error().message);
        else if (!agreed)
            m_distrusted.emplace(node.op, agreed.error().message);
    }
    return m_distrusted.size() == distrustedBefore;
}

std::vector<std::string> FusedOpChecker::distrustedNodesOf(const RunnableModel& model) const {
    std::vector<std::string> names;
    for (const FusedNode& node : model.fusedNodes)
        if (m_distrusted.contains(node.op))
            names.push_back(node.name);
    return names;
}

std::vector<std::string> FusedOpChecker::findings() const {
    std::vector<std::string> sentences;
    sentences.reserve(m_distrusted.size() + m_unchecked.size());
    for (const auto& [op, reason] : m_distrusted)
        sentences.push_back(formatted("this adapter's {} cannot be trusted: {}. Those nodes ran on the CPU, where an "
                                      "overflow inside them does not show. Do not deploy them on this adapter",
                                      op, reason));
    for (const auto& [op, reason] : m_unchecked)
        sentences.push_back(formatted("this adapter's {} could not be checked against the CPU: {}", op, reason));
    return sentences;
}

} // namespace halfscope
