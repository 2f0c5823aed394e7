#pragma once

#include "core/base/file.h"
#include "core/model/array.h"

namespace halfscope {

/// A few elements of a tensor, spread over all of it, to compare it with the same tensor of another run.
struct Glimpse {
    static constexpr std::size_t mostElements = 509;

    std::uint64_t count = 0; ///< Of the whole tensor, like `nonFinite`. Zero if it was not made.
    std::uint64_t nonFinite = 0;
    std::vector<float> elements;

    /// `bytes` hold float32, float16 or bfloat16.
    static Glimpse of(ElementType type, std::span<const std::byte> bytes);
};

/// What one run of a model showed.
struct Trace {
    std::vector<Glimpse> probes;
    std::vector<Array> outputs;
};

/// Traces on disk, so that memory does not grow with their number.
class TraceFile {
public:
    explicit TraceFile(File file) : m_file(std::move(file)) {}

    Result<> append(const Trace& trace);
    [[nodiscard]] Result<Trace> read(std::size_t index) const;

private:
    File m_file;
    std::vector<std::uint64_t> m_offsets{0};
};

} // namespace halfscope
