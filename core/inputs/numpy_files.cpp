#include "core/inputs/numpy_files.h"

#include "core/base/text.h"
#include "core/inputs/zip_archive.h"

#include <re2/re2.h>
#include <simdutf.h>

#include <algorithm>
#include <array>

namespace halfscope {
namespace {

struct Header {
    ElementType type = ElementType::Unknown;
    std::size_t width = 0;     ///< The bytes of an element.
    std::size_t unitWidth = 0; ///< Those of a number or a character in it, to which the byte order applies.
    bool isBigEndian = false;
    bool isColumnMajor = false;
    std::vector<std::int64_t> shape;
};

Result<ElementType> typeOfCode(std::string_view code) {
    using enum ElementType;
    constexpr std::array<std::pair<std::string_view, ElementType>, 14> codes{{{"f2", Float16},
                                                                              {"f4", Float32},
                                                                              {"f8", Float64},
                                                                              {"i1", Int8},
                                                                              {"i2", Int16},
                                                                              {"i4", Int32},
                                                                              {"i8", Int64},
                                                                              {"u1", UInt8},
                                                                              {"u2", UInt16},
                                                                              {"u4", UInt32},
                                                                              {"u8", UInt64},
                                                                              {"b1", Bool},
                                                                              {"c8", Complex64},
                                                                              {"c16", Complex128}}};
    for (const auto& [known, type] : codes)
        if (known == code)
            return type;
    if (code.starts_with('O'))
        return fail("it holds pickled Python objects, which are refused; save each input as an array of numbers, or of "
                    "strings with astype(str)");
    return fail("its numpy type '{}' is not supported", printable(code));
}

Result<Header> parseHeader(std::string_view text) {
    std::string order;
    std::string code;
    std::string dims;
    if (!RE2::PartialMatch(text, R"('descr':\s*'([<>|=]?)([^']*)')", &order, &code) ||
        !RE2::PartialMatch(text, R"('shape':\s*\(([^)]*)\))", &dims))
        return fail("it is not a plain numeric array");
    Header header{.isBigEndian = order == ">", .isColumnMajor = RE2::PartialMatch(text, R"('fortran_order':\s*True)")};
    if (std::size_t length = 0; RE2::FullMatch(code, R"([US]([1-9]\d{0,8}))", &length)) {
        header.type = ElementType::String;
        header.unitWidth = code.front() == 'U' ? sizeof(char32_t) : 1;
        header.width = length * header.unitWidth;
    } else {
        HS_ASSIGN(header.type, typeOfCode(code));
        header.width = bitsOf(header.type) / 8;
        header.unitWidth = code.front() == 'c' ? header.width / 2 : header.width;
    }
    const RE2 number(R"((\d+))");
    std::string_view rest = dims;
    for (std::int64_t dim = 0; RE2::FindAndConsume(&rest, number, &dim);)
        header.shape.push_back(dim);
    return header;
}

std::vector<std::byte> toRowMajor(const Array& array, std::size_t width) {
    std::vector<std::byte> bytes(array.bytes.size());
    for (std::size_t index = 0; index < bytes.size() / width; ++index) {
        std::size_t rest = index;
        std::size_t target = 0;
        for (const std::int64_t dim : array.shape) {
            target = (target * dim) + (rest % dim);
            rest /= dim;
        }
        std::copy_n(&array.bytes[index * width], width, &bytes[target * width]);
    }
    return bytes;
}

/// numpy pads each string with zeros to the same width, as UTF-32 or as plain bytes.
Result<std::vector<std::string>> splitTexts(std::span<const std::byte> bytes, const Header& header) {
    std::vector<std::string> texts;
    for (; !bytes.empty(); bytes = bytes.subspan(header.width)) {
        std::string text(reinterpret_cast<const char*>(bytes.data()), header.width);
        if (header.unitWidth == sizeof(char32_t)) {
            const auto* units = reinterpret_cast<const char32_t*>(bytes.data());
            text.resize(simdutf::convert_utf32_to_utf8(units, header.width / sizeof(char32_t), text.data()));
            if (text.empty())
                return fail("its string number {} is not valid Unicode", texts.size());
        }
        texts.push_back(text.substr(0, text.find_last_not_of('\0') + 1));
    }
    return texts;
}

} // namespace

Result<Array> parseNpy(std::string_view bytes) {
    if (!bytes.starts_with("\x93NUMPY") || bytes.size() < 12)
        return fail("it is not a numpy array");
    const std::size_t lengthBytes = bytes[6] == 1 ? 2 : 4;
    std::uint32_t headerLength = 0;
    bytes.copy(reinterpret_cast<char*>(&headerLength), lengthBytes, 8);
    bytes.remove_prefix(8 + lengthBytes);
    HS_ASSIGN(const Header header, parseHeader(bytes.substr(0, headerLength)));
    bytes.remove_prefix(std::min<std::size_t>(headerLength, bytes.size()));

    auto needed = static_cast<double>(header.width);
    for (const std::int64_t dim : header.shape)
        needed *= static_cast<double>(dim);
    if (needed != static_cast<double>(bytes.size()))
        return fail("it holds {} bytes, but its shape and type need {:.0f}", bytes.size(), needed);

    const auto data = std::as_bytes(std::span(bytes));
    Array array{header.type, header.shape, {data.begin(), data.end()}};
    const auto unit = static_cast<std::ptrdiff_t>(header.unitWidth);
    for (auto at = array.bytes.begin(); header.isBigEndian && at != array.bytes.end(); at += unit)
        std::reverse(at, at + unit);
    if (header.isColumnMajor)
        array.bytes = toRowMajor(array, header.width);
    if (header.type == ElementType::String) {
        HS_ASSIGN(array.texts, splitTexts(std::exchange(array.bytes, {}), header));
    }
    return array;
}

Result<Sample> readNpz(const std::filesystem::path& path, const std::function<bool(const std::string&)>& isWanted) {
    const std::optional<ZipArchive> archive = ZipArchive::open(path);
    if (!archive)
        return fail("it is not an .npz file, or is cut short");
    Sample sample;
    std::vector<std::string> names = archive->names();
    for (std::size_t index = 0; index < names.size(); ++index) {
        std::string& name = names[index];
        if (name.ends_with(".npy"))
            name.resize(name.size() - 4);
        Array& array = sample[name];
        if (!isWanted(name))
            continue;
        if (array.type != ElementType::Unknown)
            return fail("it holds two arrays named '{}'; save each sample to a file of its own", printable(name));
        HS_ASSIGN(array, within(formatted("array '{}'", printable(name)), archive->read(index).and_then(parseNpy)));
    }
    return sample;
}

} // namespace halfscope
