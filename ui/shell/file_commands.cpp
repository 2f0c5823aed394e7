#include "ui/shell/file_commands.h"

#include "core/base/staged_file.h"
#include "core/reader/load_model.h"
#include "core/reader/model_file.h"
#include "core/writer/scripts.h"
#include "ui/graph/save_picture.h"
#include "ui/widgets/dialogs.h"

#include <QFileDialog>

namespace halfscope::ui {
namespace {

QString folderOf(const Document& document) {
    return pathToQt(document.project().model.parent_path());
}

/// Asks for a path, then calls `write` with it off the UI thread.
template <typename Write>
void saveAs(DocumentPage& page, const QString& title, const QString& ending, const QStringList& filters, Write write) {
    const SaveChoice choice = askWhereToSave(&page, title, suggestedPath(page.document(), ending), filters);
    if (choice.path.empty())
        return;
    page.write(pathToQt(choice.path), [choice, write, file = page.document().model().file](const JobContext& job) {
        return file->refuseAsOutput(choice.path).and_then([&] { return write(choice, job); });
    });
}

} // namespace

void loadProfileFrom(DocumentPage& page) {
    const QString path = QFileDialog::getOpenFileName(&page, "Load Profile", folderOf(page.document()),
                                                      "Profiles (*.profile);;All files (*)");
    if (!path.isEmpty())
        page.document().loadProfile(toPath(path));
}

void saveProfileAs(DocumentPage& page) {
    saveAs(page, "Save Profile", ".profile", {"Profiles (*.profile)"},
           [source = page.document().project().profile](const SaveChoice& choice, const JobContext&) {
               return readWholeFile(source).and_then(
                   [&](const std::string& bytes) { return writeWholeFile(choice.path, bytes); });
           });
}

void importBlockListFrom(DocumentPage& page) {
    const QString path = QFileDialog::getOpenFileName(&page, "Import Block List", folderOf(page.document()),
                                                      "Block lists (*.json *.txt);;All files (*)");
    if (!path.isEmpty())
        page.document().importBlockList(toPath(path));
}

void exportScriptAs(DocumentPage& page) {
    if (!page.document().requireRanges())
        return;
    const Document& document = page.document();
    // In the order of ScriptFormat.
    const QStringList filters{"Script for ONNX Runtime's converter (*.py)", "Block list (*.json)",
                              "Node names (*.txt)"};
    saveAs(page, "Export Script or List", "_fp16.py", filters,
           [subject = document.plan().subject, known = document.analysis().ranges,
            options = document.project().options](const SaveChoice& choice, const JobContext& job) -> Result<> {
               RangeTable ranges = *known;
               if (requireComplete(*subject->model))
                   HS_TRY(scanWeights(*subject->model, ranges, job));
               HS_ASSIGN(const PlanPtr plan, makePlan(subject, ranges, options));
               return saveScript(*plan, static_cast<ScriptFormat>(choice.filter), choice.path);
           });
}

void exportPictureAs(DocumentPage& page) {
    const GraphView& view = page.view();
    if (!view.scene())
        return;
    saveAs(page, "Export Picture", ".png", {"PNG picture (*.png)", "SVG drawing (*.svg)"},
           [scene = view.sharedScene(), analysis = page.document().analysis(), style = view.look().style,
            theme = view.look().theme, mode = view.colorMode()](const SaveChoice& choice, const JobContext&) {
               return savePicture({*scene, analysis, style, theme, mode}, scene->bounds(), choice.path);
           });
}

} // namespace halfscope::ui
