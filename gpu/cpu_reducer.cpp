#include "gpu/cpu_reducer.h"

#include "core/ranges/kernels.h"

namespace halfscope {
namespace {

/// Less than this is not worth handing to another thread.
constexpr std::size_t pieceSize = std::size_t{256} * 1024;

struct Pieces {
    const ProbedTensor* tensor;
    std::vector<Range> ranges;
};

void measurePiece(void* state, std::size_t index) {
    auto& [tensor, ranges] = *static_cast<Pieces*>(state);
    const std::span rest = tensor->data.subspan(index * pieceSize);
    ranges[index] = measure(tensor->type, rest.first(std::min(pieceSize, rest.size())));
}

} // namespace

Result<> CpuReducer::reduce(const OrtKernelContext* context, const ProbedTensor& tensor) {
    if (!isMeasurable(tensor.type) || tensor.slot >= m_slots.size())
        return fail("a probe got a tensor of {}, not the type that was inferred for it", nameOf(tensor.type));
    Pieces pieces{&tensor, std::vector<Range>((tensor.data.size() + pieceSize - 1) / pieceSize)};
    if (pieces.ranges.size() == 1)
        measurePiece(&pieces, 0);
    else if (!pieces.ranges.empty())
        HS_TRY(m_runtime.check(
            m_runtime.api().KernelContext_ParallelFor(context, measurePiece, pieces.ranges.size(), 0, &pieces)));
    TensorProfile seen{.largestShape = tensor.shape};
    for (const Range& piece : pieces.ranges)
        seen.range.merge(piece);

    const std::scoped_lock lock(m_mutex);
    std::optional<TensorProfile>& slot = m_slots[tensor.slot];
    (slot ? *slot : slot.emplace()).merge(seen);
    m_onReduced();
    return {};
}

} // namespace halfscope
