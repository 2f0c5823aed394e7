#include "ui/document/imports.h"

#include "core/interchange/block_list_file.h"
#include "core/interchange/placement_file.h"
#include "core/interchange/runtime_log.h"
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

} // namespace

void importBlockList(Document& document, const std::filesystem::path& path) {
    const auto read = [path, subject = document.source().subject] {
        return loadBlockList(path, *subject->model, subject->scopes);
    };
    importWith(document, read, [&document](LoadedBlockList loaded) {
        document.warn(loaded.notices);
        const BlockList& own = document.project().options.blockList;
        loaded.rules.insert(own.begin(), own.end());
        document.editBlockList("Import Block List", loaded.rules);
    });
}

void importPins(Document& document, const std::filesystem::path& path) {
    const auto read = [path, subject = document.source().subject] {
        return loadPins(path, *subject->model, subject->scopes);
    };
    importWith(document, read, [&document](const LoadedPins& loaded) {
        document.warn(loaded.notices);
        document.editPins("Import Placement", loaded.pins);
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
