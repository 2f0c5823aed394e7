#include "gpu/range_probes.h"

#include "core/ranges/kernels.h"
#include <algorithm>

namespace halfscope {

void RangeProbes::note(std::size_t slot, const TensorProfile& seen) {
    std::optional<TensorProfile>& known = m_slots[slot];
    (known ? *known : known.emplace()).merge(seen);
}

Result<> RangeProbes::onCpu(OrtKernelContext* context, std::size_t slot, const TensorView& tensor) {
    TensorProfile seen{.shapes = {tensor.shape}};
    ExponentCounts exponents{};
    std::mutex mutex;
    const auto measurePiece = [&](std::size_t offset, std::size_t size) {
        ExponentCounts own{};
        const Range range = measure(tensor.type, tensor.data.subspan(offset, size), &own);
        const std::scoped_lock lock(mutex);
        seen.range.merge(range);
        std::ranges::transform(exponents, own, exponents.begin(), std::plus());
    };
    if (isMeasurable(tensor.type))
        HS_TRY(forEachPiece(m_engine.runtime, context, tensor.data.size(), measurePiece));
    seen.exponents = Histogram::of(exponents);
    const std::scoped_lock lock(m_mutex);
    note(slot, seen);
    return {};
}

Result<> RangeProbes::onCuda(OrtKernelContext* context, std::size_t slot, const TensorView& tensor) {
    const std::scoped_lock lock(m_mutex);
    note(slot, {.shapes = {tensor.shape}});
    if (!isMeasurable(tensor.type) || tensor.count == 0)
        return {};
    if (!m_deviceSlots) {
        HS_ASSIGN(m_deviceSlots, m_engine.module->open(m_engine.index, m_slots.size()));
    }
    void* stream = nullptr;
    HS_TRY(m_engine.runtime.check(m_engine.runtime.api().KernelContext_GetGPUComputeStream(context, &stream)));
    m_countOnDevice[slot] += tensor.count;
    return CudaModule::check(m_engine.module->api().add(
        m_deviceSlots->get(), slot, static_cast<cuda::Element>(tensor.type), tensor.data.data(), tensor.count, stream));
}

Result<std::vector<std::optional<TensorProfile>>> RangeProbes::collect() {
    if (m_deviceSlots) {
        std::vector<cuda::Measured> measured(m_slots.size());
        HS_TRY(CudaModule::check(m_engine.module->api().collect(m_deviceSlots->get(), measured.data())));
        for (std::size_t slot = 0; slot < m_slots.size(); ++slot)
            if (const std::uint64_t count = std::exchange(m_countOnDevice[slot], 0); count > 0)
                note(slot, profileOf(measured[slot], count));
    }
    return std::exchange(m_slots, decltype(m_slots)(m_slots.size()));
}

} // namespace halfscope
