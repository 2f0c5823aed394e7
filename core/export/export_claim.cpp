#include "core/export/export_claim.h"

#include "core/base/json_fwd.h"
#include "core/base/paths.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"

#include <xxhash.h>

#include <thread>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view claimExtension = ".lock";

/// Tells a file from another of the same name, and survives a rename. Empty if there is none.
std::string sizeAndTimeOf(const fs::path& path) {
    const Result<DataFile> file = DataFile::at(path);
    if (!file)
        return {};
    return formatted("{} {}", file->size, static_cast<std::int64_t>(file->modified.time_since_epoch().count()));
}

/// A claim's text is a list: for each leftover the model's name and state, and then the data's.
void removeRecordedData(const File& claim, const ModelFile& source) {
    const std::vector<std::string> texts = textsFromJson(readWholeFile(claim.path()).value_or(""));
    const auto pathAt = [&](std::size_t at) { return claim.path().parent_path() / fs::path(texts[at]).filename(); };
    const auto isFound = [&](std::size_t at) {
        return !texts[at + 1].empty() && sizeAndTimeOf(pathAt(at)) == texts[at + 1];
    };
    std::error_code ignored;
    for (std::size_t at = 0; at + 4 <= texts.size(); at += 4)
        if (isFound(at) && isFound(at + 2) && source.refuseAsOutput(pathAt(at + 2)))
            fs::remove(pathAt(at + 2), ignored);
}

void removeAbandonedFiles(const fs::path& folder, const ModelFile& source) {
    std::error_code ignored;
    // Claims go first, since they are read with the help of the parts.
    for (const File& claim : abandonedWorkFiles(folder, claimExtension)) {
        removeRecordedData(claim, source);
        fs::remove(claim.path(), ignored);
    }
    for (const File& part : abandonedWorkFiles(folder, StagedFile::extension))
        if (source.refuseAsOutput(part.path()))
            fs::remove(part.path(), ignored);
}

Result<File> tryClaim(const fs::path& path, const fs::path& target) {
    Result<File> made = File::create(path);
    if (std::error_code ignored; made ? made->tryLock() != File::Lock::Lost : !fs::exists(path, ignored))
        return made;
    // Where nothing can be locked, a claim cannot be shown to be alive, and must not bar the name for good.
    if (Result<File> found = File::openToWrite(path); found && found->tryLock() == File::Lock::Unsupported)
        return found;
    return fail("another export is writing {}, and holds {}; wait for it to end, or choose another name",
                target.string(), path.filename().string());
}

} // namespace

Result<ExportClaim> ExportClaim::take(const fs::path& target, const ModelFile& source, const JobContext& job) {
    const fs::path folder = absolutePath(target).parent_path();
    const std::string name = lowerCase(target.filename().string()); // Some file systems ignore case.
    const fs::path path = workFilePath(folder, XXH32(name.data(), name.size(), 0), claimExtension);
    // An export to another name holds it for a moment as it looks for abandoned files, so one try is too few.
    constexpr int mostTries = 50;
    for (int tries = 1;; ++tries) {
        removeAbandonedFiles(folder, source);
        Result<File> file = tryClaim(path, target);
        if (file)
            return ExportClaim(std::move(*file));
        if (tries == mostTries)
            return Failure(file.error());
        HS_TRY(job.checkpoint());
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
}

ExportClaim::~ExportClaim() {
    std::error_code ignored;
    if (m_isHeld)
        fs::remove(m_file.path(), ignored);
}

Result<> ExportClaim::record(std::span<const Leftover> leftovers) const {
    if (leftovers.empty())
        return {};
    std::vector<std::string> texts;
    for (const Leftover& leftover : leftovers)
        for (const Sighting* file : {&leftover.model, &leftover.data})
            texts.insert(texts.end(), {file->later.filename().string(), sizeAndTimeOf(file->now)});
    const std::string text = textsToJson(texts);
    return m_file.write(0, std::as_bytes(std::span(text)));
}

} // namespace halfscope
