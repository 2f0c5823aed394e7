#include "core/model/skeleton.h"

#include "core/model/wire_stream.h"

#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include "core/base/text.h"
#include <array>
#include <limits>
#include <optional>

namespace halfscope {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;
using Wire = google::protobuf::internal::WireFormatLite;

/// Messages up to this size are copied whole. Shapes, axes and scalars so stay at hand for inference.
constexpr int smallMessage = 1024;
/// A body takes three levels. Protobuf itself stops at 100.
constexpr int deepestNesting = 96;
constexpr std::size_t mostNodes = 1'000'000;

enum class Message : std::uint8_t { Model, Training, Function, Graph, Node, Attribute, Sparse, Tensor };

struct Nesting {
    Message parent;
    int field;
    Message child;
};

// Every path from a model to a tensor.
constexpr auto nestings = std::to_array<Nesting>({
    {Message::Model, onnx::ModelProto::kGraphFieldNumber, Message::Graph},
    {Message::Model, onnx::ModelProto::kFunctionsFieldNumber, Message::Function},
    {Message::Model, onnx::ModelProto::kTrainingInfoFieldNumber, Message::Training},
    {Message::Training, onnx::TrainingInfoProto::kInitializationFieldNumber, Message::Graph},
    {Message::Training, onnx::TrainingInfoProto::kAlgorithmFieldNumber, Message::Graph},
    {Message::Function, onnx::FunctionProto::kNodeFieldNumber, Message::Node},
    {Message::Function, onnx::FunctionProto::kAttributeProtoFieldNumber, Message::Attribute},
    {Message::Graph, onnx::GraphProto::kNodeFieldNumber, Message::Node},
    {Message::Graph, onnx::GraphProto::kInitializerFieldNumber, Message::Tensor},
    {Message::Graph, onnx::GraphProto::kSparseInitializerFieldNumber, Message::Sparse},
    {Message::Node, onnx::NodeProto::kAttributeFieldNumber, Message::Attribute},
    {Message::Attribute, onnx::AttributeProto::kTFieldNumber, Message::Tensor},
    {Message::Attribute, onnx::AttributeProto::kTensorsFieldNumber, Message::Tensor},
    {Message::Attribute, onnx::AttributeProto::kGFieldNumber, Message::Graph},
    {Message::Attribute, onnx::AttributeProto::kGraphsFieldNumber, Message::Graph},
    {Message::Attribute, onnx::AttributeProto::kSparseTensorFieldNumber, Message::Sparse},
    {Message::Attribute, onnx::AttributeProto::kSparseTensorsFieldNumber, Message::Sparse},
    {Message::Sparse, onnx::SparseTensorProto::kValuesFieldNumber, Message::Tensor},
    {Message::Sparse, onnx::SparseTensorProto::kIndicesFieldNumber, Message::Tensor},
});

std::optional<Message> childOf(Message parent, int field) {
    for (const Nesting& nesting : nestings)
        if (nesting.parent == parent && nesting.field == field)
            return nesting.child;
    return {};
}

void appendVarint(std::string& out, std::uint64_t value) {
    std::array<std::uint8_t, 10> bytes{};
    out.append(bytes.data(), CodedOutputStream::WriteVarint64ToArray(value, bytes.data()));
}

class SkeletonReader {
public:
    SkeletonReader(CodedInputStream& in, std::vector<InlinePayload>& payloads, const JobContext& job)
        : m_in(in), m_payloads(payloads), m_job(job) {}

    Result<> copyMessage(Message message, int depth, std::string& out) {
        if (depth > deepestNesting)
            return fail("its graphs are nested more than {} deep, which is past Halfscope's limit; flatten them",
                        (deepestNesting / 3) - 1);
        if (message == Message::Tensor)
            return copyTensor(out);
        while (m_in.BytesUntilLimit() > 0) {
            HS_TRY(m_job.checkpoint());
            const std::uint32_t tag = m_in.ReadTag();
            const auto child = isDelimited(tag) ? childOf(message, Wire::GetTagFieldNumber(tag)) : std::nullopt;
            HS_TRY(child ? copyChild(tag, *child, depth + 1, out) : copyField(tag, out));
        }
        return {};
    }

private:
    static bool isDelimited(std::uint32_t tag) { return Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED; }

    Failure malformed() {
        return fail("it is not an ONNX model, or is damaged near byte {}; download or export it again",
                    m_in.CurrentPosition());
    }

    Result<int> readLength() {
        int length = 0;
        if (!m_in.ReadVarintSizeAsInt(&length))
            return malformed();
        if (length > m_in.BytesUntilLimit())
            return fail("it is cut short, or is not an ONNX model: a part at byte {} needs {} bytes, and {} are left; "
                        "download or export it again",
                        m_in.CurrentPosition(), length, m_in.BytesUntilLimit());
        return length;
    }

    Result<> copyBytes(int count, std::string& out) {
        out.resize(out.size() + count);
        if (!m_in.ReadRaw(out.data() + out.size() - count, count))
            return malformed();
        return {};
    }

    Result<> copyField(std::uint32_t tag, std::string& out) {
        if (Wire::GetTagFieldNumber(tag) == 0)
            return malformed();
        appendVarint(out, tag);
        switch (Wire::GetTagWireType(tag)) {
        case Wire::WIRETYPE_FIXED32: return copyBytes(4, out);
        case Wire::WIRETYPE_FIXED64: return copyBytes(8, out);
        case Wire::WIRETYPE_VARINT: {
            std::uint64_t value = 0;
            if (!m_in.ReadVarint64(&value))
                return malformed();
            appendVarint(out, value);
            return {};
        }
        case Wire::WIRETYPE_LENGTH_DELIMITED: {
            HS_ASSIGN(const int length, readLength());
            appendVarint(out, length);
            return copyBytes(length, out);
        }
        default: return malformed();
        }
    }

    Result<> copyChild(std::uint32_t tag, Message child, int depth, std::string& out) {
        if (child == Message::Node && ++m_nodes > mostNodes)
            return fail("it has more than {}, which is past Halfscope's limit; split the model",
                        countOf(mostNodes, "node"));
        HS_ASSIGN(const int length, readLength());
        appendVarint(out, tag);
        if (length <= smallMessage) {
            appendVarint(out, length);
            return copyBytes(length, out);
        }
        std::string inner;
        const auto outerLimit = m_in.PushLimit(length);
        HS_TRY(copyMessage(child, depth, inner));
        m_in.PopLimit(outerLimit);
        appendVarint(out, inner.size());
        out += inner;
        return {};
    }

    Result<> copyTensor(std::string& out) {
        const InlinePayload whole{position(), static_cast<std::uint64_t>(m_in.BytesUntilLimit()), false};
        std::optional<InlinePayload> payload;
        while (m_in.BytesUntilLimit() > 0) {
            const std::uint32_t tag = m_in.ReadTag();
            const int field = Wire::GetTagFieldNumber(tag);
            if (!isPayloadField(field)) {
                HS_TRY(copyField(tag, out));
            } else if (isDelimited(tag)) {
                HS_ASSIGN(const int length, readLength());
                if (length > 0)
                    payload = !payload && isStoredRaw(field) ? InlinePayload{position(), std::uint64_t(length)} : whole;
                if (!m_in.Skip(length))
                    return malformed();
            } else {
                payload = whole;
                if (!Wire::SkipField(&m_in, tag))
                    return malformed();
            }
        }
        if (payload)
            markPayload(*payload, out);
        return {};
    }

    /// Packed floats and doubles have the same bytes as raw data.
    static bool isStoredRaw(int field) {
        using Tensor = onnx::TensorProto;
        return field == Tensor::kRawDataFieldNumber || field == Tensor::kFloatDataFieldNumber ||
               field == Tensor::kDoubleDataFieldNumber;
    }

    void markPayload(const InlinePayload& payload, std::string& out) {
        onnx::TensorProto mark;
        auto& entry = *mark.add_external_data();
        entry.set_key(Skeleton::payloadKey);
        entry.set_value(std::to_string(m_payloads.size()));
        out += mark.SerializeAsString(); // Concatenated messages merge.
        m_payloads.push_back(payload);
    }

    std::uint64_t position() { return static_cast<std::uint64_t>(m_in.CurrentPosition()); }

    CodedInputStream& m_in;
    std::vector<InlinePayload>& m_payloads;
    const JobContext& m_job;
    std::size_t m_nodes = 0;
};

} // namespace

bool isPayloadField(int field) {
    using Tensor = onnx::TensorProto;
    return field == Tensor::kRawDataFieldNumber || field == Tensor::kFloatDataFieldNumber ||
           field == Tensor::kDoubleDataFieldNumber || field == Tensor::kInt32DataFieldNumber ||
           field == Tensor::kInt64DataFieldNumber || field == Tensor::kUint64DataFieldNumber;
}

Result<Skeleton> readSkeleton(const File& file, const JobContext& job) {
    if (file.size() >= std::numeric_limits<int>::max())
        return fail("an ONNX file holds at most 2 GiB. If this is a model's data file, open the .onnx file beside it");
    Skeleton skeleton;
    WireStream stream(file, 0, file.size());
    HS_TRY(SkeletonReader(stream.coded(), skeleton.payloads, job).copyMessage(Message::Model, 0, skeleton.bytes));
    return skeleton;
}

} // namespace halfscope
