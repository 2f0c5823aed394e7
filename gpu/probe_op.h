#pragma once

#include "core/model/element_type.h"
#include "core/ranges/profile.h"
#include "gpu/runtime.h"

#include <span>

namespace halfscope {

/// A tensor as a probe gets it. Its data is in the memory of the device that the probe runs on.
struct ProbedTensor {
    std::size_t slot = 0;
    ElementType type = ElementType::Unknown;
    std::vector<std::int64_t> shape;
    std::span<const std::byte> data;
};

using SlotProfiles = std::vector<std::optional<TensorProfile>>;

/// Reduces tensors to ranges on one kind of device. A new device needs only another of these.
class Reducer {
public:
    Reducer() = default;
    Reducer(const Reducer&) = delete;
    Reducer(Reducer&&) = delete;
    Reducer& operator=(const Reducer&) = delete;
    Reducer& operator=(Reducer&&) = delete;
    virtual ~Reducer() = default;

    /// The execution provider whose tensors it takes.
    [[nodiscard]] virtual const char* provider() const = 0;
    /// Adds the tensor to its slot. The work may finish later, as on a stream.
    virtual Result<> reduce(const OrtKernelContext* context, const ProbedTensor& tensor) = 0;
    /// The results since the last call.
    virtual Result<SlotProfiles> collect() = 0;
};

/// The custom operator behind the probe nodes. It takes any tensor and has no output.
class ProbeOp : public OrtCustomOp {
public:
    ProbeOp(Runtime runtime, Reducer& reducer);

private:
    struct Kernel {
        const ProbeOp* op;
        std::int64_t slot;
    };

    Result<> compute(std::size_t slot, const OrtKernelContext* context) const;

    Runtime m_runtime;
    Reducer* m_reducer;
};

} // namespace halfscope
