#pragma once

#include "core/base/file.h"
#include "core/base/job.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace halfscope {

/// Where the data of a tensor lies inside the model file.
struct InlinePayload {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    /// If not, the range is the whole TensorProto, whose numbers must be decoded in order.
    bool isRaw = true;
};

/// A serialized ModelProto with its large payloads cut out. Everything else, known to us or not, is as in the file.
struct Skeleton {
    /// A tensor that was cut has an `external_data` entry with this key, whose value indexes `payloads`.
    static constexpr std::string_view payloadKey = "halfscope:payload";

    std::string bytes;
    std::vector<InlinePayload> payloads;
};

Result<Skeleton> readSkeleton(const File& file, const JobContext& job);

/// Whether a field of TensorProto holds its numbers.
bool isPayloadField(int field);

} // namespace halfscope
