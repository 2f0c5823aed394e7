// tests/cli/test_cuda_launches.py runs the real provider on both sides of each limit.

#include "core/target/cuda_launch_limits.h"

#include "core/base/text.h"
#include "core/model/protos.h"
#include "core/ops/op_info.h"
#include <re2/re2.h>

namespace halfscope {
namespace {

constexpr std::int64_t mostThreads = 1024;
constexpr std::int64_t tallestGrid = 65535;
/// The kernels for attention with no bias keep an int for each batch item, and one more, in 48 KiB of shared memory.
constexpr std::int64_t mostOffsets = 12287;
/// Where a kernel's batch is a multiple of the model's own, the model must still take this many items.
constexpr std::int64_t usefulBatch = 128;

std::optional<std::int64_t> largestBatchOf(const Node& node) {
    constexpr std::size_t biasSlot = 5;
    if (node.domain == microsoftDomain && has(node, Trait::Attends))
        return node.inputs.size() > biasSlot ? tallestGrid : mostOffsets;
    for (const std::string_view op :
         {"Attention", "RotaryEmbedding", "EmbedLayerNormalization", "GroupNorm", "SkipGroupNorm"})
        if (node.op == op)
            return tallestGrid;
    return {};
}

/// The sizes of the inputs that count items: the first axis, or the second where a sequence may come first.
std::vector<Dim> ownBatches(const Model& model) {
    std::vector<Dim> batches;
    for (const Graph& graph : model.graphs) {
        for (const ValueId input : graph.inputs) {
            const Shape shape = model.values[input].type.shape.value_or(Shape());
            for (std::size_t axis = 0; axis < shape.size(); ++axis) {
                const bool leads = axis == 0 || (axis == 1 && !shape[0].isFixed());
                if (!shape[axis].isFixed() &&
                    (leads || lowerCase(shape[axis].symbol).find("batch") != std::string::npos))
                    batches.push_back(shape[axis]);
            }
        }
    }
    return batches;
}

/// How many times the model's own batch an open size is. None if it is not known to follow that alone.
std::optional<std::int64_t> multipleOfOwnBatch(const Model& model, const Dim& size) {
    const std::vector<Dim> batches = ownBatches(model);
    if (std::ranges::any_of(batches, [&](const Dim& batch) { return isSameSize(batch, size); }))
        return 1;
    // Inference writes "8*batch", and "max(batch,steps)" for what two inputs broadcast to.
    static const RE2 form(R"((?:(\d+)\*)?(?:max\((.+)\)|(.+)))");
    std::optional<std::int64_t> factor;
    std::string broadcast;
    std::string single;
    if (!RE2::FullMatch(size.symbol, form, &factor, &broadcast, &single))
        return {};
    const auto isOwn = [&](std::string_view name) { return std::ranges::count(batches, name, &Dim::symbol) > 0; };
    if (broadcast.empty() ? isOwn(single) : std::ranges::all_of(split(broadcast, ','), isOwn))
        return factor.value_or(1);
    return {};
}

Result<> checkBatch(const Model& model, const Dim& batch, std::int64_t largest) {
    const std::string limit = formatted("the CUDA kernel takes a batch of up to {}", formatCount(largest));
    if (batch.isFixed())
        return batch.size <= largest ? Result<>() : fail("{}, not {}", limit, formatCount(batch.size));
    const std::optional<std::int64_t> multiple = multipleOfOwnBatch(model, batch);
    if (multiple && *multiple <= largest / usefulBatch)
        return {};
    if (batch.symbol.empty())
        return fail("{}, and its batch is not known to follow the model's own", limit);
    return fail("{}, and its batch is {}", limit, printable(batch.symbol));
}

/// One block unpacks a token. Its threads take two elements each in bfloat16, and one if the head's size is odd.
Result<> checkPacked(const Shape& packed) {
    const std::int64_t width = packed[2].size * packed[4].size;
    const std::int64_t widest = packed[4].size % 2 == 0 ? 2 * mostThreads : mostThreads;
    if (width > widest)
        return fail("the CUDA kernel unpacks up to {} channels of such heads, not {}", widest, width);
    return {};
}

Result<> checkWidths(const Candidate& candidate) {
    const Node& node = candidate.node();
    const Shape& shape = candidate.inputShapes.front();
    const std::int64_t heads = intAttribute(*node.proto, "num_heads", 1);
    if (node.op == "MultiHeadAttention") {
        if (heads > mostThreads)
            return fail("the CUDA kernel takes up to {} heads, not {}", mostThreads, heads);
        const Shape& last = candidate.inputShapes.back();
        return last.size() == 5 ? checkPacked(last) : Result<>();
    }
    // It copies the cache in fours, and leaves out what remains of a head.
    if (constexpr std::size_t cacheSlot = 4; node.is("Attention") && node.inputs.size() > cacheSlot) {
        const std::int64_t size = candidate.inputShapes[cacheSlot].back().size;
        if (size % 4 != 0)
            return fail("the CUDA kernel takes a cache whose heads have a multiple of 4 channels, not {}", size);
    }
    if (node.op == "RotaryEmbedding") {
        const std::int64_t size = shape.size() == 4 ? shape[3].size : shape[2].size / heads;
        if (size > mostThreads)
            return fail("the CUDA kernel takes heads of up to {} channels, not {}", mostThreads, size);
    }
    // With no bias it takes float16 in pairs, and leaves an odd last element out.
    const auto isEven = [](const Dim& dim) { return dim.isFixed() && dim.size % 2 == 0; };
    const bool usesTanh =
        node.op == "FastGelu" || (node.op == "Gelu" && textAttribute(*node.proto, "approximate", "none") == "tanh");
    if (usesTanh && node.inputs.size() == 1 && std::ranges::none_of(shape, isEven))
        return fail("the CUDA kernel takes an even number of elements, and no axis is known to be even");
    return {};
}

} // namespace

Result<> checkCudaLaunch(const Candidate& candidate) {
    HS_TRY(checkWidths(candidate));
    const std::optional<std::int64_t> largest = largestBatchOf(candidate.node());
    if (!largest)
        return {};
    const Shape& shape = candidate.inputShapes.front();
    return checkBatch(candidate.model, shape.empty() ? Dim() : shape.front(), *largest);
}

} // namespace halfscope
