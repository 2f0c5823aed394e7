#include "core/inputs/zip_archive.h"

#include "core/base/text.h"

#include <zip.h>

namespace halfscope {

bool inflatesTooFar(std::uint64_t stored, std::uint64_t inflated) {
    constexpr std::uint64_t largestUnchecked = std::uint64_t{256} << 20;
    constexpr std::uint64_t mostInflation = 200;
    return inflated > largestUnchecked && inflated / mostInflation > stored;
}

ZipArchive::ZipArchive(zip* archive, std::uint64_t size) : m_archive(archive, zip_discard), m_size(size) {}

std::optional<ZipArchive> ZipArchive::open(const std::filesystem::path& path) {
    zip_t* archive = zip_open(path.string().c_str(), ZIP_RDONLY, nullptr);
    if (!archive)
        return {};
    std::error_code ignored;
    return ZipArchive(archive, std::filesystem::file_size(path, ignored));
}

std::optional<ZipArchive> ZipArchive::view(std::string_view bytes) {
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    if (zip_t* archive = zip_open_from_source(source, ZIP_RDONLY, nullptr))
        return ZipArchive(archive, bytes.size());
    zip_source_free(source);
    return {};
}

std::vector<std::string> ZipArchive::names() const {
    std::vector<std::string> names;
    for (zip_int64_t index = 0; index < zip_get_num_entries(m_archive.get(), 0); ++index) {
        const char* name = zip_get_name(m_archive.get(), index, 0);
        names.emplace_back(name ? name : "");
    }
    return names;
}

Result<std::string> ZipArchive::read(std::size_t index) const {
    zip_t* archive = m_archive.get();
    zip_stat_t stated{};
    if (zip_stat_index(archive, index, 0, &stated) != 0)
        return fail("{}", zip_strerror(archive));
    if (inflatesTooFar(stated.comp_size, stated.size))
        return fail("it inflates from {} to {}; if that is meant, save it without compression",
                    formatBytes(stated.comp_size), formatBytes(stated.size));
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, index, 0), zip_fclose);
    if (!file)
        return fail("{}", zip_strerror(archive));
    std::string bytes;
    std::vector<char> piece(std::size_t{1} << 16);
    while (const zip_int64_t count = zip_fread(file.get(), piece.data(), piece.size())) {
        if (count < 0)
            return fail("{}", zip_file_strerror(file.get()));
        bytes.append(piece.data(), count);
        if (bytes.size() > stated.size || inflatesTooFar(m_size, bytes.size()))
            return fail("it inflates past the size that the archive states; save it again");
    }
    return bytes;
}

} // namespace halfscope
