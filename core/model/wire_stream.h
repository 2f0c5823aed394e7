#pragma once

#include "core/base/file.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <cstdint>
#include <tuple>

namespace halfscope {

/// Protobuf's coded stream over a range of a file. Skipping reads nothing.
class WireStream {
public:
    WireStream(const File& file, std::uint64_t offset, std::uint64_t size)
        : m_source(file, offset, offset + size), m_buffer(&m_source, bufferSize), m_coded(&m_buffer) {
        std::ignore = m_coded.PushLimit(static_cast<int>(size));
    }

    google::protobuf::io::CodedInputStream& coded() { return m_coded; }

private:
    class Source final : public google::protobuf::io::CopyingInputStream {
    public:
        Source(const File& file, std::uint64_t begin, std::uint64_t end) : m_file(file), m_at(begin), m_end(end) {}

        int Read(void* buffer, int size) override {
            const std::uint64_t offset = m_at;
            const int count = Skip(size);
            return m_file.read(offset, {static_cast<std::byte*>(buffer), static_cast<std::size_t>(count)}) ? count : -1;
        }

        int Skip(int count) override {
            const std::uint64_t skipped = std::min(static_cast<std::uint64_t>(count), m_end - m_at);
            m_at += skipped;
            return static_cast<int>(skipped);
        }

    private:
        const File& m_file;
        std::uint64_t m_at;
        std::uint64_t m_end;
    };

    static constexpr int bufferSize = 16 * 1024;

    Source m_source;
    google::protobuf::io::CopyingInputStreamAdaptor m_buffer;
    google::protobuf::io::CodedInputStream m_coded;
};

} // namespace halfscope
