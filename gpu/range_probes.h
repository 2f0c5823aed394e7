#pragma once

#include "core/ranges/profile.h"
#include "gpu/custom_op.h"
#include "gpu/engine.h"

#include <mutex>

namespace halfscope {

/// Reduces each probed tensor to its range, on whichever device holds it.
class RangeProbes {
public:
    RangeProbes(Engine engine, std::size_t slots)
        : m_engine(std::move(engine)), m_slots(slots), m_countOnDevice(slots) {}

    Result<> onCpu(OrtKernelContext* context, std::size_t slot, const TensorView& tensor);
    /// Only queues the work, on the provider's stream.
    Result<> onCuda(OrtKernelContext* context, std::size_t slot, const TensorView& tensor);

    /// The results since the last call. A slot that no tensor reached is empty.
    Result<std::vector<std::optional<TensorProfile>>> collect();

private:
    void note(std::size_t slot, const TensorProfile& seen);

    Engine m_engine;
    std::mutex m_mutex;
    std::vector<std::optional<TensorProfile>> m_slots;
    std::vector<std::uint64_t> m_countOnDevice;
    std::optional<CudaModule::Slots> m_deviceSlots;
};

} // namespace halfscope
