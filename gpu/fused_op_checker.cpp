#include "gpu/fused_op_checker.h"

#include "core/model/half_format.h"
#include "core/ranges/kernels.h"
#include "gpu/runnable/small_models.h"
#include "gpu/self_check.h"

namespace halfscope {
namespace {

Array widened(const TensorView& tensor) {
    if (!isHalf(tensor.type))
        return {tensor.type, tensor.shape, {tensor.data.begin(), tensor.data.end()}};
    Array array{ElementType::Float32, tensor.shape, std::vector<std::byte>(tensor.count * sizeof(float))};
    widen(tensor.type, {reinterpret_cast<const std::uint16_t*>(tensor.data.data()), tensor.count},
          {reinterpret_cast<float*>(array.bytes.data()), tensor.count});
    return array;
}

} // namespace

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
