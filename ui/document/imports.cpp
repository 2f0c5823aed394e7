#include "ui/document/imports.h"

#include "core/interchange/block_list_file.h"
#include "core/interchange/placement_file.h"
#include "core/interchange/runtime_log.h"
#include "ui/document/own_folders.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {
namespace {

template <typename Read, typename Take>
void importWith(Document& document, const Read& read, const Take& take) {
    document.newImportJob().replace([read](const JobContext&) { return read(); },
                                    [&document, take](auto loaded) {
                                        if (loaded)
                                            take(std::move(*loaded));
                                        else
                                            emit document.failed(sentence(loaded.error().message));
                                    });
}

/// The file of the profile that has both, or else of the one to keep.
Result<std::filesystem::path> combine(const Source& source, const std::filesystem::path& own,
                                      const std::filesystem::path& added) {
    HS_ASSIGN(const Profile more, loadProfile(added));
    HS_TRY(within(added.string(), profiledRanges(*source.subject->model, more)));
    const std::optional<Profile>& known = source.ranges->run;
    if (!known || known->hasRandomInputs != more.hasRandomInputs)
        return added;
    HS_ASSIGN(Profile merged, loadProfile(own));
    const std::set<std::string> seen = merged.sampleDigests;
    if (!mergeProfile(merged, more))
        return added;
    if (!seen.empty() && merged.sampleDigests == seen)
        return own;
    std::filesystem::path path = newProfilePath();
    HS_TRY(saveProfile(merged, path));
    return path;
}

} // namespace

void addProfile(Document& document, const std::filesystem::path& path) {
    if (!document.isLoaded() || document.loader().isReadingModel()) {
        document.useProfile(path);
        return;
    }
    const auto read = [path, source = document.source(), own = document.project().profile] {
        return combine(source, own, path);
    };
    importWith(document, read, [&document](const std::filesystem::path& combined) { document.useProfile(combined); });
}

void importBlockList(Document& document, const std::filesystem::path& path) {
    const auto read = [path, subject = document.source().subject] {
        return loadBlockList(path, *subject->model, subject->scopes);
    };
    importWith(document, read, [&document](LoadedBlockList loaded) {
        const BlockList& own = document.project().options.blockList;
        loaded.rules.insert(own.begin(), own.end());
        document.editBlockList("Import Rules", loaded.rules);
        document.warn(loaded.notices);
    });
}

void importPins(Document& document, const std::filesystem::path& path) {
    const auto read = [path, subject = document.source().subject] {
        return loadPins(path, *subject->model, subject->scopes);
    };
    importWith(document, read, [&document](const LoadedPins& loaded) {
        document.editPins("Import Placement", loaded.pins);
        document.warn(loaded.notices);
    });
}

void importMeasurement(Document& document, const std::filesystem::path& path) {
    const Placed& placed = document.analysis().placed;
    const auto read = [path, placed] { return loadMeasurement(placed.model(), *placed.placement->gpu, path); };
    importWith(document, read, [&document, path, placed](Measurement measurement) {
        document.analyser().showMeasurement(placed.model(), std::make_shared<Measurement>(std::move(measurement)),
                                            "the run in " + path.filename().string());
    });
}

} // namespace halfscope::ui
