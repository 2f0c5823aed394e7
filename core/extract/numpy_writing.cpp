#include "core/extract/numpy_writing.h"

#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/ranges/kernels.h"

#include <onnx/onnx_pb.h>
#include <simdutf.h>
#include <zip.h>

namespace halfscope {
namespace {

Result<std::string> numpyCodeOf(ElementType type) {
    using enum ElementType;
    if (type == BFloat16)
        return "<f4";
    for (const auto& [letter, types] :
         {std::pair('f', std::vector{Float16, Float32, Float64}),
          std::pair('i', std::vector{Int8, Int16, Int32, Int64}),
          std::pair('u', std::vector{UInt8, UInt16, UInt32, UInt64}),
          std::pair('c', std::vector{Complex64, Complex128}), std::pair('b', std::vector{Bool})})
        if (std::ranges::count(types, type) > 0)
            return formatted("{}{}{}", bitsOf(type) == 8 ? '|' : '<', letter, bitsOf(type) / 8);
    return fail("numpy has no type of numbers for {}", nameOf(type));
}

Result<std::string> npyHeader(std::string_view code, std::span<const std::int64_t> shape) {
    constexpr std::size_t alignment = 64;
    constexpr std::string_view magic("\x93NUMPY\1\0", 8);
    std::string dims;
    for (const std::int64_t size : shape)
        dims += formatted("{},", size);
    std::string text = formatted("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", code, dims);
    text.append(alignment - 1 - ((magic.size() + 2 + text.size()) % alignment), ' ').push_back('\n');
    if (text.size() > UINT16_MAX)
        return fail("numpy has no arrays of rank {}", shape.size());
    return std::string(magic) + static_cast<char>(text.size() & 0xFFU) + static_cast<char>(text.size() >> 8U) + text;
}

/// The result lives as long as both arguments.
std::span<const std::byte> asNumpyBytes(ElementType type, std::span<const std::byte> bytes,
                                        std::vector<float>& widened) {
    if (type != ElementType::BFloat16)
        return bytes;
    widened.resize(bytes.size() / sizeof(std::uint16_t));
    widen(type, {reinterpret_cast<const std::uint16_t*>(bytes.data()), widened.size()}, widened);
    return std::as_bytes(std::span(widened));
}

/// numpy pads each string with zeros to the same count of UTF-32 characters.
Result<std::string> textsAsNpy(const Array& array) {
    std::size_t longest = 1;
    for (const std::string& text : array.texts) {
        if (!isUtf8(text))
            return fail("it holds a string that is not UTF-8");
        longest = std::max(longest, simdutf::count_utf8(text.data(), text.size()));
    }
    std::u32string units(longest * array.texts.size(), U'\0');
    for (std::size_t index = 0; index < array.texts.size(); ++index)
        std::ignore = simdutf::convert_valid_utf8_to_utf32(array.texts[index].data(), array.texts[index].size(),
                                                           &units[index * longest]);
    HS_ASSIGN(std::string npy, npyHeader(formatted("<U{}", longest), array.shape));
    return std::move(npy.append(reinterpret_cast<const char*>(units.data()), units.size() * sizeof(char32_t)));
}

Result<std::string> asNpy(const Array& array) {
    if (array.type == ElementType::String)
        return textsAsNpy(array);
    HS_ASSIGN(const std::string code, numpyCodeOf(array.type));
    HS_ASSIGN(std::string npy, npyHeader(code, array.shape));
    std::vector<float> widened;
    const std::span<const std::byte> bytes = asNumpyBytes(array.type, array.bytes, widened);
    return std::move(npy.append(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

using ZipSource = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

Result<> copyToFile(zip_source_t* source, const File& file) {
    if (zip_source_open(source) != 0)
        return fail("{}", zip_error_strerror(zip_source_error(source)));
    std::vector<std::byte> piece(std::size_t{1} << 20);
    std::uint64_t offset = 0;
    while (const zip_int64_t count = zip_source_read(source, piece.data(), piece.size())) {
        if (count < 0)
            return fail("{}", zip_error_strerror(zip_source_error(source)));
        HS_TRY(file.write(offset, std::span(piece).first(count)));
        offset += count;
    }
    return {};
}

} // namespace

Result<> saveWeightAsNpy(const Model& model, ValueId weight, const std::filesystem::path& target,
                         const JobContext& job) {
    const onnx::TensorProto* tensor = model.values[weight].constant;
    if (!tensor)
        return fail("'{}' is no constant, so it has no values to save", model.values[weight].id);
    const ElementType type = elementTypeOf(*tensor);
    HS_ASSIGN(const std::string code, numpyCodeOf(type));
    HS_ASSIGN(const std::string header, npyHeader(code, tensor->dims()));
    HS_TRY(model.file->refuseAsOutput(target));
    HS_ASSIGN(StagedFile staged, StagedFile::create(target));
    HS_TRY(staged.file().write(0, std::as_bytes(std::span(header))));

    std::uint64_t written = header.size();
    std::vector<float> widened;
    const auto append = [&](std::uint64_t offset, std::span<const std::byte> piece) -> Result<> {
        HS_TRY(job.checkpoint());
        job.report("Saving the weight", offset, byteSizeOf(*tensor));
        const std::span<const std::byte> bytes = asNumpyBytes(type, piece, widened);
        return staged.file().write(std::exchange(written, written + bytes.size()), bytes);
    };
    HS_TRY(model.file->store().stream(*tensor, 0, UINT64_MAX, append));
    return staged.commit();
}

Result<> writeNpz(const File& file, const std::map<std::string, const Array*>& arrays) {
    // Given a path, libzip would rename a file of its own over it. So the archive is made in memory.
    const ZipSource buffer(zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    std::deque<std::string> entries;
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr),
                                                           zip_discard);
    if (!archive)
        return fail("out of memory");
    zip_source_keep(buffer.get());
    for (const auto& [name, array] : arrays) {
        HS_ASSIGN(entries.emplace_back(), within(formatted("input '{}'", printable(name)), asNpy(*array)));
        zip_source_t* entry = zip_source_buffer(archive.get(), entries.back().data(), entries.back().size(), 0);
        const zip_int64_t index = zip_file_add(archive.get(), (name + ".npy").c_str(), entry, ZIP_FL_ENC_GUESS);
        if (index < 0)
            zip_source_free(entry);
        if (index < 0 || zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) != 0)
            return fail("input '{}': {}", printable(name), zip_strerror(archive.get()));
    }
    if (zip_close(archive.get()) != 0)
        return fail("{}", zip_strerror(archive.get()));
    std::ignore = archive.release(); // Closing has freed it.
    return copyToFile(buffer.get(), file);
}

} // namespace halfscope
