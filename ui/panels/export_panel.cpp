#include "ui/panels/export_panel.h"

#include "core/base/text.h"
#include "core/reader/model_file.h"
#include "ui/document/storage.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/html.h"

#include <QFileDialog>

namespace halfscope::ui {

ExportPanel::ExportPanel()
    : Panel("Export", "Open a model, then write its float16 form here."),
      m_exportButton(makeButton("Export Model", this, [this] { start(); })) {
    m_path->setAccessibleName("File to write");
    connect(m_path, &QLineEdit::textChanged, this,
            [this](const QString& path) { document()->exportRun().setTarget(path); });
    connect(m_path, &QLineEdit::returnPressed, m_exportButton, &QPushButton::click);
    connect(m_progress, &ProgressRow::cancelRequested, this, [this] { document()->exportRun().cancel(); });
    connect(m_convertsInterface, &QCheckBox::clicked, this, [this](bool converts) {
        PlanOptions options = document()->project().options;
        options.convertsInterface = converts;
        document()->edit(converts ? "Convert Inputs and Outputs" : "Keep Inputs and Outputs", options);
    });
    content().setSpacing(8);
    content().addWidget(m_summary);
    content().addWidget(m_warnings);
    content().addWidget(m_convertsInterface);
    content().addWidget(m_path);
    content().addLayout(makeRow({m_exportButton, makeButton("Browse…", this, [this] { browse(); })}));
    content().addWidget(m_progress);
    content().addWidget(m_result);
    content().addStretch();
    content().addWidget(makeButton("Export a Script or List Instead…", this, [this] { emit scriptRequested(); }));
}

void ExportPanel::connectTo(Document& document) {
    connect(&document.exportRun(), &ExportRun::progressed, this, &ExportPanel::showRun);
}

void ExportPanel::showAnalysis(bool isNewModel) {
    const Plan& plan = document()->plan();
    const PlanTotals& totals = plan.totals;
    Html html(palette());
    html.row("Float16", escaped(countOf(totals.halfNodes, "node")));
    html.row("Float32", escaped(std::format("{} ({} blocked)", countOf(totals.fullNodes, "node"),
                                            formatCount(totals.blockedNodes))));
    html.row("Casts", escaped(std::format("{} added, {} removed", formatCount(totals.addedCasts),
                                          formatCount(totals.removedCasts))));
    html.row("Weights", escaped(std::format("{}, from {}", formatBytes(totals.weightBytes),
                                            formatBytes(plan.model().file->store().totalBytes()))));
    m_summary->setText(html.finish());

    QStringList warnings;
    for (const std::string& warning : plan.warnings)
        warnings << "! " + sentence(warning);
    m_warnings->setText(warnings.join("\n\n"));
    m_warnings->setVisible(!warnings.empty());
    m_convertsInterface->setChecked(document()->project().options.convertsInterface);
    if (isNewModel) {
        const QString chosen = document()->exportRun().target();
        m_path->setText(chosen.isEmpty() ? suggestedPath(*document(), "_fp16.onnx") : chosen);
        showRun();
    }
}

void ExportPanel::showRun() {
    if (!document())
        return;
    const ExportRun& run = document()->exportRun();
    m_progress->setProgress(run.progress());
    m_exportButton->setEnabled(!run.progress());
    m_result->setText(run.outcome());
}

void ExportPanel::browse() {
    const QString path = QFileDialog::getSaveFileName(this, "Export Model", m_path->text(), "ONNX models (*.onnx)",
                                                      nullptr, QFileDialog::DontConfirmOverwrite);
    if (!path.isEmpty())
        m_path->setText(path);
}

void ExportPanel::start() {
    QString typed = m_path->text().trimmed();
    if (typed.startsWith("~/"))
        typed.replace(0, 1, QDir::homePath());
    const std::filesystem::path target =
        toPath(QFileInfo(suggestedPath(*document(), "")).dir().absoluteFilePath(typed));
    // The source is refused anyway, so there is no point in asking about it.
    const bool replaces = QFileInfo(pathToQt(target)).isFile() && document()->model().file->refuseAsOutput(target);
    if (!replaces || confirm(this, "Export Model", pathToQt(target) + " exists. Replace it?"))
        document()->exportModel(target);
}

} // namespace halfscope::ui
