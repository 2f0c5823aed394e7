#include "core/ranges/weight_identity.h"

#include "core/base/digest.h"
#include "core/load/identity.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/model/weight_stream.h"
#include "core/ranges/range_table.h"

#include <absl/crc/crc32c.h>

#include <mutex>

namespace halfscope {
namespace {

Result<std::string> stampOfFiles(const Model& model) {
    std::string stamps;
    for (const DataFile* data : model.file->store().files()) {
        HS_ASSIGN(const File file, data->open());
        stamps += file.stamp() + "\n";
    }
    return digestOf(stamps);
}

Result<std::string> digestOfWeights(const Model& model, const JobContext& job) {
    std::vector<const onnx::TensorProto*> tensors;
    for (const ValueId id : model.values.ids()) {
        const onnx::TensorProto* own = model.values[id].constant;
        const NodeId producer = model.values[id].producer;
        const bool isFilled = producer != none<NodeId> && model.nodes[producer].is("ConstantOfShape");
        if (const onnx::TensorProto* tensor = isFilled ? sourceOfElements(model, id) : own)
            tensors.push_back(tensor);
    }
    // The CRCs of pieces join to that of the whole, wherever the reader cut it.
    struct Piece {
        absl::crc32c_t crc;
        std::size_t size;
    };
    std::vector<std::map<std::uint64_t, Piece>> pieces(tensors.size());
    std::mutex mutex;
    HS_TRY(streamWeights(model.file->store(), tensors, "Checking weights", job,
                         [&](std::size_t index, std::uint64_t offset, std::span<const std::byte> bytes) {
                             const absl::crc32c_t crc =
                                 absl::ComputeCrc32c({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
                             const std::scoped_lock lock(mutex);
                             pieces[index][offset] = {crc, bytes.size()};
                             return Result<>();
                         }));
    std::string crcs;
    for (const auto& ofTensor : pieces) {
        absl::crc32c_t whole{0};
        for (const auto& [offset, piece] : ofTensor)
            whole = absl::ConcatCrc32c(whole, piece.crc, piece.size);
        crcs += formatted("{:08x}", static_cast<std::uint32_t>(whole));
    }
    return digestOf(crcs);
}

/// For a profile with no digest. A change that leaves every range as it was goes unseen.
Result<bool> hasProfiledRanges(const Model& model, const Profile& profile, const JobContext& job) {
    RangeTable table = constantRanges(model);
    HS_TRY(scanWeights(model, table, job));
    return std::ranges::all_of(model.values.ids(), [&](ValueId id) {
        const std::optional<TensorProfile>& measured = table.tensors[id];
        const auto saved = profile.tensors.find(model.values[id].id);
        // A weight that a sample replaced has shapes.
        return !model.values[id].constant || !measured || saved == profile.tensors.end() ||
               !saved->second.shapes.empty() || saved->second.agreesWith(*measured);
    });
}

} // namespace

Result<> recordWeights(const Model& model, Profile& profile, const JobContext& job) {
    // The stamp comes first, so that a write from now on cannot hide behind it.
    HS_ASSIGN(profile.filesStamp, stampOfFiles(model));
    HS_ASSIGN(profile.weightsFingerprint, weightsFingerprint(model));
    HS_ASSIGN(profile.weightsDigest, digestOfWeights(model, job));
    return {};
}

Result<bool> hasProfiledWeights(const Model& model, const Profile& profile, const JobContext& job) {
    HS_ASSIGN(const std::string fingerprint, weightsFingerprint(model));
    if (fingerprint != profile.weightsFingerprint)
        return false;
    if (profile.weightsDigest.empty())
        return hasProfiledRanges(model, profile, job);
    if (stampOfFiles(model) == profile.filesStamp)
        return true;
    return digestOfWeights(model, job).map([&](const std::string& digest) { return digest == profile.weightsDigest; });
}

} // namespace halfscope
