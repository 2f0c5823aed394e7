#include "core/accuracy/trace.h"

#include "core/ranges/kernels.h"

#include <cstring>

namespace halfscope {

namespace {

/// The file lives for one process, so it needs no portable format.
class Packer {
public:
    template <typename T>
    void put(const T& value) {
        put(std::as_bytes(std::span(&value, 1)));
    }

    template <typename T>
    void put(const std::vector<T>& values) {
        put(values.size());
        put(std::as_bytes(std::span(values)));
    }

    void put(std::span<const std::byte> more) { bytes.insert(bytes.end(), more.begin(), more.end()); }

    void put(const Array& array) {
        put(array.form);
        put(array.type);
        put(array.shape);
        put(array.bytes);
        put(array.texts.size());
        for (const std::string& text : array.texts)
            put(std::vector(text.begin(), text.end()));
        put(array.items);
    }

    void put(const std::vector<Array>& arrays) {
        put(arrays.size());
        for (const Array& array : arrays)
            put(array);
    }

    template <typename T>
    void take(T& value) {
        takeBytes(std::as_writable_bytes(std::span(&value, 1)));
    }

    template <typename T>
    void take(std::vector<T>& values) {
        values.resize(takeSize());
        takeBytes(std::as_writable_bytes(std::span(values)));
    }

    void take(Array& array) {
        take(array.form);
        take(array.type);
        take(array.shape);
        take(array.bytes);
        array.texts.resize(takeSize());
        for (std::string& text : array.texts) {
            text.resize(takeSize());
            takeBytes(std::as_writable_bytes(std::span(text)));
        }
        take(array.items);
    }

    void take(std::vector<Array>& arrays) {
        arrays.resize(takeSize());
        for (Array& array : arrays)
            take(array);
    }

    std::size_t takeSize() {
        std::size_t size = 0;
        take(size);
        return size;
    }

    std::vector<std::byte> bytes;

private:
    void takeBytes(std::span<std::byte> target) {
        std::ranges::copy(std::span(bytes).subspan(m_taken, target.size()), target.begin());
        m_taken += target.size();
    }

    std::size_t m_taken = 0;
};

} // namespace

Glimpse Glimpse::of(ElementType type, std::span<const std::byte> bytes) {
    const Range range = measure(type, bytes);
    Glimpse glimpse{range.count, range.nan + range.inf,
                    std::vector<float>(std::min<std::uint64_t>(range.count, mostElements))};
    const std::size_t stride = range.count / std::max<std::size_t>(glimpse.elements.size(), 1);
    for (std::size_t index = 0; index < glimpse.elements.size(); ++index) {
        // An even stride could meet the same channel every time.
        const std::size_t at = (index * range.count / glimpse.elements.size()) + (index * 2654435761U % stride);
        if (type == ElementType::Float32)
            glimpse.elements[index] = asFloats(bytes)[at];
        else
            widen(type, {reinterpret_cast<const std::uint16_t*>(bytes.data()) + at, 1}, {&glimpse.elements[index], 1});
    }
    return glimpse;
}

Result<> TraceFile::append(const Trace& trace) {
    Packer packer;
    packer.put(trace.probes.size());
    for (const Glimpse& glimpse : trace.probes) {
        packer.put(glimpse.count);
        packer.put(glimpse.nonFinite);
        packer.put(glimpse.elements);
    }
    packer.put(trace.outputs);
    HS_TRY(m_file.write(m_offsets.back(), packer.bytes));
    m_offsets.push_back(m_offsets.back() + packer.bytes.size());
    return {};
}

Result<Trace> TraceFile::read(std::size_t index) const {
    Packer packer;
    packer.bytes.resize(m_offsets[index + 1] - m_offsets[index]);
    HS_TRY(m_file.read(m_offsets[index], packer.bytes));
    Trace trace{std::vector<Glimpse>(packer.takeSize())};
    for (Glimpse& glimpse : trace.probes) {
        packer.take(glimpse.count);
        packer.take(glimpse.nonFinite);
        packer.take(glimpse.elements);
    }
    packer.take(trace.outputs);
    return trace;
}

} // namespace halfscope
