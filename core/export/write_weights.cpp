#include "core/export/write_weights.h"

#include "core/model/protos.h"
#include "core/model/weight_stream.h"
#include "core/ranges/kernels.h"

#include <onnx/onnx_pb.h>

#include <mutex>

namespace halfscope {
namespace {

/// Weights inside the model file must pass through memory whole.
constexpr std::uint64_t mostBytesInline = std::uint64_t{32} << 20;
constexpr std::uint64_t flushStep = std::uint64_t{8} << 20;

struct Move {
    onnx::TensorProto* tensor = nullptr;
    ValueId narrowedValue = none<ValueId>;
    std::uint64_t size = 0;
    std::optional<std::uint64_t> offset; ///< In the data file.
    std::string inlineBytes;
    Range range;

    [[nodiscard]] bool narrows() const { return narrowedValue != none<ValueId>; }
};

std::vector<Move> planMoves(onnx::ModelProto& model, const NarrowedTensors& narrowed) {
    std::vector<Move> moves;
    std::uint64_t total = 0;
    forEachTensor(model, [&](onnx::TensorProto& tensor) {
        if (const auto found = narrowed.find(&tensor); found != narrowed.end())
            moves.push_back({&tensor, found->second, byteSizeOf(tensor) / 2});
        else if (tensor.external_data_size() > 0)
            moves.push_back({&tensor, none<ValueId>, byteSizeOf(tensor)});
    });
    for (const Move& move : moves)
        total += move.size;
    std::uint64_t end = 0;
    for (Move& move : moves) {
        if (total <= mostBytesInline || move.size < smallestExternal) {
            move.inlineBytes.resize(move.size);
        } else {
            move.offset = alignedOffset(end, move.size);
            end = *move.offset + move.size;
        }
    }
    return moves;
}

Result<> writePiece(const File& file, std::uint64_t offset, std::span<const std::byte> bytes) {
    HS_TRY(file.write(offset, bytes));
    if (const std::uint64_t step = offset / flushStep; (offset + bytes.size()) / flushStep > step)
        file.startFlushing(step * flushStep, flushStep);
    return {};
}

} // namespace

std::uint64_t alignedOffset(std::uint64_t offset, std::uint64_t size) {
    const std::uint64_t alignment = size >= (1U << 20) ? 65536 : 4096;
    return (offset + alignment - 1) / alignment * alignment;
}

Result<WrittenWeights> writeWeights(onnx::ModelProto& model, const NarrowedTensors& narrowed, ElementType half,
                                    const TensorStore& store, const std::filesystem::path& dataPath,
                                    const JobContext& job) {
    std::vector<Move> moves = planMoves(model, narrowed);
    WrittenWeights written;
    const File* dataFile = nullptr;
    if (std::ranges::any_of(moves, [](const Move& move) { return move.offset.has_value(); })) {
        HS_ASSIGN(StagedFile staged, StagedFile::create(dataPath));
        dataFile = &written.dataFile.emplace(std::move(staged)).file();
    }

    std::vector<const onnx::TensorProto*> sources;
    std::ranges::transform(moves, std::back_inserter(sources), &Move::tensor);
    std::mutex rangeMutex;
    HS_TRY(streamWeights(store, sources, "Writing weights", job,
                         [&](std::size_t index, std::uint64_t offset, std::span<const std::byte> bytes) -> Result<> {
                             Move& move = moves[index];
                             if (move.narrows()) {
                                 const std::span<const float> floats = asFloats(bytes);
                                 thread_local std::vector<std::uint16_t> halves;
                                 halves.resize(std::max(halves.size(), floats.size()));
                                 narrow(half, floats, halves);
                                 bytes = std::as_bytes(std::span(halves).first(floats.size()));
                                 offset /= 2;
                                 const Range piece = measure(floats);
                                 const std::scoped_lock lock(rangeMutex);
                                 move.range.merge(piece);
                             }
                             if (move.offset)
                                 return writePiece(*dataFile, *move.offset + offset, bytes);
                             std::ranges::copy(
                                 bytes, std::as_writable_bytes(std::span(move.inlineBytes)).subspan(offset).begin());
                             return {};
                         }));

    for (Move& move : moves) {
        if (move.narrows()) {
            move.tensor->set_data_type(static_cast<int>(half));
            written.ranges.emplace_back(move.narrowedValue, move.range);
        }
        if (move.offset) {
            setExternalData(*move.tensor, dataPath.filename().string(), *move.offset);
        } else {
            clearData(*move.tensor);
            move.tensor->set_raw_data(std::move(move.inlineBytes));
        }
    }
    return written;
}

} // namespace halfscope
