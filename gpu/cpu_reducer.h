#pragma once

#include "gpu/probe_op.h"

#include <functional>
#include <mutex>

namespace halfscope {

/// Measures tensors in main memory, on the runtime's own threads so that it does not compete with them.
class CpuReducer final : public Reducer {
public:
    /// `onReduced` is called after each tensor.
    CpuReducer(Runtime runtime, std::size_t slots, std::function<void()> onReduced)
        : m_runtime(std::move(runtime)), m_slots(slots), m_onReduced(std::move(onReduced)) {}

    [[nodiscard]] const char* provider() const override { return "CPUExecutionProvider"; }
    Result<> reduce(const OrtKernelContext* context, const ProbedTensor& tensor) override;
    Result<SlotProfiles> collect() override { return std::exchange(m_slots, SlotProfiles(m_slots.size())); }

private:
    Runtime m_runtime;
    std::mutex m_mutex;
    SlotProfiles m_slots;
    std::function<void()> m_onReduced;
};

} // namespace halfscope
