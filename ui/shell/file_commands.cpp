#include "ui/shell/file_commands.h"

#include "core/base/staged_file.h"
#include "core/extract/numpy_writing.h"
#include "core/interchange/placement_file.h"
#include "core/interchange/range_reports.h"
#include "core/model/model_file.h"
#include "ui/compare/extract_run.h"
#include "ui/document/imports.h"
#include "ui/graph/save_picture.h"
#include "ui/job/script_dialog.h"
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
        addProfile(page.document(), toPath(path));
}

void saveProfileAs(DocumentPage& page) {
    saveAs(page, "Save Profile", ".profile", {"Profiles (*.profile)"},
           [source = page.document().project().profile](const SaveChoice& choice, const JobContext&) {
               return readWholeFile(source).and_then(
                   [&](const std::string& bytes) { return writeWholeFile(choice.path, bytes); });
           });
}

void importBlockListFrom(DocumentPage& page) {
    const QString path =
        QFileDialog::getOpenFileName(&page, "Import Rules", folderOf(page.document()),
                                     "Lists, scripts and dumps (*.json *.txt *.py *.sh *.log);;All files (*)");
    if (!path.isEmpty())
        importBlockList(page.document(), toPath(path));
}

void importPinsFrom(DocumentPage& page) {
    const QString path = QFileDialog::getOpenFileName(&page, "Import Placement", folderOf(page.document()),
                                                      "Halfscope's or onnx-mlir's placement (*.json);;All files (*)");
    if (!path.isEmpty())
        importPins(page.document(), toPath(path));
}

void importMeasurementFrom(DocumentPage& page) {
    const QString path =
        QFileDialog::getOpenFileName(&page, "Import a Verbose Log or Profiling JSON", folderOf(page.document()));
    if (!path.isEmpty())
        importMeasurement(page.document(), toPath(path));
}

void exportPinsAs(DocumentPage& page, bool includesAutomatic) {
    // In the order of PlacementFormat.
    const QStringList filters{"Halfscope's placement (*.json)", "onnx-mlir's configuration (*.json)",
                              "onnx-mlir's old placement (*.json)"};
    const SaveChoice choice =
        askWhereToSave(&page, "Export Placement", suggestedPath(page.document(), "_placement.json"), filters);
    if (choice.path.empty())
        return;
    const auto notices = std::make_shared<std::vector<std::string>>();
    const auto save = [choice, includesAutomatic, notices,
                       analysis = page.document().analysis()](const JobContext&) -> Result<> {
        const Plan& plan = *analysis.placed.plan;
        const PinList pins = includesAutomatic ? pinsOf(plan.model(), *analysis.placed.placement)
                                               : analysis.conversion->project.options.pins;
        HS_ASSIGN(*notices, savePins(pins, static_cast<PlacementFormat>(choice.filter), plan.model(),
                                     plan.subject->scopes, choice.path));
        return {};
    };
    page.write(pathToQt(choice.path), save, [&page, notices] { page.document().warn(*notices); });
}

void exportRangesAs(DocumentPage& page) {
    saveAs(page, "Export Ranges", "_ranges.csv", {"Table (*.csv)", "Model Explorer's node data (*.json)"},
           [plan = page.document().analysis().plan,
            ranges = page.document().analysis().ranges](const SaveChoice& choice, const JobContext&) {
               if (choice.filter == 0)
                   return writeWholeFile(choice.path, rangesToCsv(plan->model(), *ranges));
               return rangesToModelExplorer(plan->model(), *ranges, plan->options.threshold)
                   .and_then([&](const std::string& data) { return writeWholeFile(choice.path, data); });
           });
}

void exportScriptAs(DocumentPage& page) {
    if (requireRanges(page.document()))
        ScriptDialog(&page, page.document()).exec();
}

void saveSelectionAs(DocumentPage& page) {
    Document& document = page.document();
    const Model& source = document.analysis().sourcePlan()->model();
    std::vector<std::string> ids;
    for (const NodeId node : document.analysis().sourceNodesOf(document.selection().nodes()))
        ids.push_back(source.nodes[node].id);
    const QStringList filters{"The model, with its inputs beside it (*.onnx)", "The model alone (*.onnx)"};
    const SaveChoice choice =
        askWhereToSave(&page, "Save Selection as Model", suggestedPath(document, "_part.onnx"), filters);
    if (!choice.path.empty() && requireRanges(document))
        page.extractRun().start(document.project(), ids, choice.path,
                                choice.filter == 0 ? ExtractRun::Inputs::Catch : ExtractRun::Inputs::Leave);
}

void saveWeightAs(DocumentPage& page, ValueId weight) {
    saveAs(page, "Save Weight", "_weight.npy", {"NumPy arrays (*.npy)"},
           [model = page.document().plan().subject->model, weight](const SaveChoice& choice, const JobContext& job) {
               return saveWeightAsNpy(*model, weight, choice.path, job);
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
