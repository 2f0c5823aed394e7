#include "core/base/text_file.h"

#include "core/base/file.h"

#include <simdutf.h>

namespace halfscope {
namespace {

Result<std::string> toUtf8(std::string bytes) {
    const simdutf::encoding_type encoding = simdutf::BOM::check_bom(bytes.data(), bytes.size());
    bytes.erase(0, simdutf::BOM::bom_byte_size(encoding));
    if (encoding != simdutf::UTF16_LE && encoding != simdutf::UTF16_BE)
        return bytes;
    const auto* units = reinterpret_cast<const char16_t*>(bytes.data());
    const std::size_t count = bytes.size() / 2;
    std::string text(3 * count, '\0');
    text.resize(encoding == simdutf::UTF16_LE ? simdutf::convert_utf16le_to_utf8(units, count, text.data())
                                              : simdutf::convert_utf16be_to_utf8(units, count, text.data()));
    if (text.empty() && count > 0)
        return fail("it starts as UTF-16, and then is not; save it as UTF-8");
    return text;
}

} // namespace

Result<std::string> readText(const std::filesystem::path& path, std::uint64_t most) {
    HS_ASSIGN(const File file, File::openToRead(path));
    std::string bytes(std::min(file.size(), most), '\0');
    HS_TRY(file.read(0, std::as_writable_bytes(std::span(bytes))));
    HS_ASSIGN(std::string text, within("cannot read " + path.string(), toUtf8(std::move(bytes))));
    std::erase(text, '\0'); // On Windows, ONNX Runtime's log mixes wide lines with narrow ones.
    return text;
}

} // namespace halfscope
