#include "core/inputs/sample_formats.h"

#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/inputs/numpy_files.h"
#include "core/inputs/torch_tensor.h"
#include "core/model/protos.h"
#include "core/reader/typed_fields.h"

#include <absl/strings/escaping.h>
#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

/// Finds the outermost objects in JSON that arrives in pieces.
class ObjectFinder {
public:
    void feed(std::string_view piece) {
        for (const char letter : piece) {
            if (m_isInString) {
                m_isInString = m_isEscaped || letter != '"';
                m_isEscaped = !m_isEscaped && letter == '\\';
            } else if (letter == '"') {
                m_isInString = true;
            } else if (letter == '{' && m_depth++ == 0) {
                m_start = m_offset;
            } else if (letter == '}' && --m_depth == 0) {
                spans.emplace_back(m_start, m_offset + 1 - m_start);
            }
            ++m_offset;
        }
    }

    [[nodiscard]] bool isBalanced() const { return m_depth == 0 && !m_isInString; }

    /// The offset and size of each.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> spans;

private:
    std::uint64_t m_offset = 0;
    std::uint64_t m_start = 0;
    std::int64_t m_depth = 0;
    bool m_isInString = false;
    bool m_isEscaped = false;
};

Result<Array> decodeArray(const Json& entry) {
    // Polygraphy wraps the arrays of a run's results once more.
    const Json& array = entry.contains("values") ? entry["values"] : entry;
    const bool isTorch = array.contains("tensor");
    const auto encoded = array.find(isTorch ? "tensor" : "array");
    std::string bytes;
    if (encoded == array.end() || !encoded->is_string() ||
        !absl::Base64Unescape(encoded->get_ref<const std::string&>(), &bytes))
        return fail("it is not an array or a tensor as Polygraphy saves them");
    return isTorch ? parseTorchTensor(bytes) : parseNpy(bytes);
}

Result<Sample> decodeFeed(const std::string& text) {
    const Json json = Json::parse(text, nullptr, false);
    if (json.is_discarded())
        return fail("it is not valid JSON");
    Sample sample;
    for (const auto& [name, entry] :
         (json.contains("polygraphy_class") && json.contains("outputs") ? json["outputs"] : json).items()) {
        HS_ASSIGN(sample[name], within(formatted("'{}'", printable(name)), decodeArray(entry)));
    }
    return sample;
}

Result<std::string> readSpan(const std::filesystem::path& path, std::uint64_t offset, std::uint64_t size) {
    HS_ASSIGN(const File file, File::openToRead(path));
    std::string text(std::min(size, file.size() - std::min(offset, file.size())), '\0');
    HS_TRY(file.read(offset, std::as_writable_bytes(std::span(text))));
    return text;
}

} // namespace

Result<std::pair<std::string, Array>> readTensorFile(const std::filesystem::path& path) {
    HS_ASSIGN(const std::string bytes, readWholeFile(path));
    onnx::TensorProto tensor;
    if (!tensor.ParseFromString(bytes) || !elementCountOf(tensor) || bitsOf(elementTypeOf(tensor)) == 0)
        return fail("it is not an ONNX tensor of numbers");
    Array array{elementTypeOf(tensor), {tensor.dims().begin(), tensor.dims().end()}, embeddedBytes(tensor)};
    if (array.bytes.size() != byteSizeOf(tensor))
        return fail("it holds {} bytes, but its shape and type need {}", array.bytes.size(), byteSizeOf(tensor));
    return std::pair(tensor.name(), std::move(array));
}

Result<std::vector<StoredSample>> listPolygraphySamples(const std::filesystem::path& path) {
    constexpr std::uint64_t pieceSize = std::uint64_t{1} << 20;
    using Read = std::function<Result<std::string>(std::uint64_t offset, std::uint64_t size)>;
    Read read = std::bind_front(readSpan, path);
    // UTF-16, as PowerShell writes it, has to be decoded whole.
    if (read(0, 4).value_or("").find('\0') != std::string::npos) {
        HS_ASSIGN(const std::string bytes, readWholeFile(path));
        read = [text = std::make_shared<std::string>(decodeText(bytes))](std::uint64_t offset, std::uint64_t size) {
            return text->substr(std::min<std::uint64_t>(offset, text->size()), size);
        };
    }
    ObjectFinder finder;
    for (std::uint64_t offset = 0, size = pieceSize; size == pieceSize; offset += size) {
        HS_ASSIGN(const std::string piece, read(offset, pieceSize));
        finder.feed(piece);
        size = piece.size();
    }
    if (!finder.isBalanced() || finder.spans.empty())
        return fail("{} is cut short, or is not a list of inputs as Polygraphy saves it", path.string());
    std::vector<StoredSample> samples;
    samples.reserve(finder.spans.size());
    for (const auto& span : finder.spans)
        samples.push_back({formatted("{}[{}]", path.string(), samples.size()),
                           [read, span] { return read(span.first, span.second).and_then(decodeFeed); }});
    return samples;
}

} // namespace halfscope
