#include "core/model/tensor_store.h"

#include "core/base/text.h"
#include "core/model/protos.h"
#include "core/model/typed_fields.h"

#include <onnx/onnx_pb.h>

#include "core/base/formatted.h"
#include <charconv>
#include <set>

namespace halfscope {
namespace {

/// Small enough to stay in a core's cache between reading and converting.
constexpr std::uint64_t pieceSize = std::uint64_t{256} * 1024;
constexpr std::size_t mostProblemsShown = 3;

const std::string* findEntry(const onnx::TensorProto& tensor, std::string_view key) {
    for (const auto& entry : tensor.external_data() | std::views::reverse)
        if (entry.key() == key)
            return &entry.value();
    return nullptr;
}

Result<std::uint64_t> numberEntry(const onnx::TensorProto& tensor, std::string_view key, std::uint64_t fallback) {
    const std::string* text = findEntry(tensor, key);
    if (!text)
        return fallback;
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), number);
    if (error != std::errc() || end != text->data() + text->size())
        return fail("tensor '{}' has the invalid {} '{}'", printable(tensor.name()), key, printable(*text));
    return number;
}

bool isExternal(const onnx::TensorProto& tensor) {
    return tensor.data_location() == onnx::TensorProto::EXTERNAL;
}

std::string locationOf(const onnx::TensorProto& tensor) {
    const std::string* location = findEntry(tensor, "location");
    return location ? *location : "";
}

Failure wrongSize(const onnx::TensorProto& tensor, std::uint64_t found) {
    return fail("tensor '{}' holds {} bytes, but its shape and type need {}", printable(tensor.name()), found,
                byteSizeOf(tensor));
}

Result<> streamRaw(const TensorStore::Address& address, std::uint64_t begin, std::uint64_t end,
                   const TensorStore::Sink& sink) {
    HS_ASSIGN(const File file, address.file->open());
    std::vector<std::byte> buffer(std::min(pieceSize, end - begin));
    for (std::uint64_t at = begin; at < end; at += pieceSize) {
        const std::span piece(buffer.data(), std::min(pieceSize, end - at));
        HS_TRY(file.read(address.offset + at, piece));
        HS_TRY(sink(at, piece));
    }
    return {};
}

Result<> streamMade(const TensorStore& store, const Recipe& recipe, std::uint64_t begin, std::uint64_t end,
                    const TensorStore::Sink& sink) {
    const std::uint64_t step = std::max<std::uint64_t>(4 * pieceSize / recipe.rowBytes, 1);
    const std::uint64_t lastRow = (end + recipe.rowBytes - 1) / recipe.rowBytes;
    for (std::uint64_t row = begin / recipe.rowBytes; row < lastRow; row += step) {
        HS_ASSIGN(const std::string made, recipe.make(store, row, std::min(step, lastRow - row)));
        const std::uint64_t start = row * recipe.rowBytes;
        const std::uint64_t from = std::max(start, begin);
        HS_TRY(sink(from,
                    std::as_bytes(std::span(made)).subspan(from - start, std::min(start + made.size(), end) - from)));
    }
    return {};
}

} // namespace

TensorStore::TensorStore(const std::filesystem::path& modelPath, DataFile modelFile,
                         std::vector<InlinePayload> payloads, onnx::ModelProto& model)
    : m_modelFile(std::move(modelFile)), m_payloads(std::move(payloads)) {
    std::set<std::string> reported;
    std::size_t unreadable = 0;
    forEachTensor(model, [&](const onnx::TensorProto& tensor) {
        m_totalBytes += byteSizeOf(tensor);
        if (isExternal(tensor))
            if (const std::string location = locationOf(tensor); !m_dataFiles.contains(location))
                m_dataFiles.emplace(location, findDataFile(modelPath, location));
        if (const auto address = locate(tensor); !address) {
            ++unreadable;
            if (m_problems.size() < mostProblemsShown && reported.insert(locationOf(tensor)).second)
                m_problems.push_back(address.error().message);
        }
    });
    if (unreadable > m_problems.size())
        m_problems.back() += formatted(" ({} in all cannot be read)", countOf(unreadable, "weight"));
}

Result<TensorStore::Address> TensorStore::locate(const onnx::TensorProto& tensor) const {
    if (!elementCountOf(tensor))
        return fail("tensor '{}' has an impossible shape", printable(tensor.name()));
    if (isExternal(tensor))
        return locateExternal(tensor);
    HS_ASSIGN(const std::uint64_t recipe, numberEntry(tensor, Recipe::key, UINT64_MAX));
    if (recipe < m_recipes.size() && m_recipes[recipe].rowBytes > 0) // Empty rows make an empty tensor.
        return Address{.recipe = &m_recipes[recipe]};
    HS_ASSIGN(const std::uint64_t index, numberEntry(tensor, Skeleton::payloadKey, UINT64_MAX));
    if (!tensor.raw_data().empty() && tensor.raw_data().size() != byteSizeOf(tensor))
        return wrongSize(tensor, tensor.raw_data().size());
    if (index >= m_payloads.size())
        return Address{};
    const InlinePayload& payload = m_payloads[index];
    if (payload.isRaw && payload.size != byteSizeOf(tensor))
        return wrongSize(tensor, payload.size);
    return Address{&m_modelFile, payload.offset, payload.size, payload.isRaw};
}

Result<TensorStore::Address> TensorStore::locateExternal(const onnx::TensorProto& tensor) const {
    const Result<DataFile>& file = m_dataFiles.at(locationOf(tensor));
    if (!file)
        return Failure(file.error());
    const std::uint64_t size = byteSizeOf(tensor);
    HS_ASSIGN(const std::uint64_t offset, numberEntry(tensor, "offset", 0));
    HS_ASSIGN(const std::uint64_t length, numberEntry(tensor, "length", size));
    if (length != size && length != 0) // Some writers say zero for "as long as it takes".
        return wrongSize(tensor, length);
    if (offset > file->size || size > file->size - offset)
        return fail("data file '{}' is cut short: it has {} bytes, and tensor '{}' needs {} from byte {}",
                    printable(locationOf(tensor)), file->size, printable(tensor.name()), size, offset);
    return Address{&*file, offset, size, true};
}

Result<> TensorStore::stream(const onnx::TensorProto& tensor, std::uint64_t begin, std::uint64_t end,
                             const Sink& sink) const {
    HS_ASSIGN(const Address address, locate(tensor));
    const std::uint64_t size = byteSizeOf(tensor);
    end = std::min(end, size);
    if (address.recipe)
        return streamMade(*this, *address.recipe, std::min(begin, end), end, sink);
    if (address.isRaw)
        return streamRaw(address, std::min(begin, end), end, sink);

    // Typed fields show their length only as they are decoded.
    std::uint64_t decoded = 0;
    const auto damaged = [&] {
        return fail("{}: {}. Export the model again", m_modelFile.path.string(),
                    wrongSize(tensor, decoded).value().message);
    };
    const auto passOn = [&](std::span<const std::byte> bytes) -> Result<> {
        const std::uint64_t start = std::exchange(decoded, decoded + bytes.size());
        const std::uint64_t from = std::max(start, begin);
        const std::uint64_t to = std::min(decoded, end);
        if (decoded > size)
            return damaged();
        return from < to ? sink(from, bytes.subspan(from - start, to - from)) : Result<>();
    };
    if (address.file) {
        HS_ASSIGN(const File file, address.file->open());
        HS_TRY(decodeTypedFields(file, address.offset, address.size, elementTypeOf(tensor), passOn));
    } else {
        HS_TRY(passOn(embeddedBytes(tensor)));
    }
    if (decoded != size)
        return damaged();
    return {};
}

Result<std::string> TensorStore::bytes(const onnx::TensorProto& tensor, std::uint64_t most, std::uint64_t from) const {
    std::string all;
    HS_TRY(stream(tensor, from, from + most, [&](std::uint64_t, std::span<const std::byte> piece) -> Result<> {
        all.append(reinterpret_cast<const char*>(piece.data()), piece.size());
        return {};
    }));
    return all;
}

Result<std::vector<double>> TensorStore::numbers(const onnx::TensorProto& tensor) const {
    HS_ASSIGN(const std::string raw, bytes(tensor));
    return decodeNumbers(elementTypeOf(tensor), std::as_bytes(std::span(raw)));
}

std::vector<const DataFile*> TensorStore::files() const {
    std::vector<const DataFile*> found{&m_modelFile};
    for (const auto& [location, file] : m_dataFiles)
        if (file)
            found.push_back(&*file);
    return found;
}

} // namespace halfscope
