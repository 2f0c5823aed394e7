#include "ui/panels/export_panel.h"

#include "core/base/text.h"
#include "core/model/model_file.h"
#include "ui/document/storage.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/html.h"

#include "ui/document/block_commands.h"
#include "ui/document/run_commands.h"
#include <QFileDialog>
#include <QScrollArea>

namespace halfscope::ui {

ExportPanel::ExportPanel()
    : Panel("Export", "Open a model, then write its converted form here."),
      m_exportButton(makeButton("Export Model", this, [this] { start(); })) {
    m_path->setAccessibleName("File to write");
    connect(m_path, &QLineEdit::textChanged, this,
            [this](const QString& path) { document()->exportRun().setTarget(path); });
    connect(m_path, &QLineEdit::returnPressed, m_exportButton, &QPushButton::click);
    connect(m_progress, &ProgressRow::cancelRequested, this, [this] { document()->exportRun().cancel(); });
    connect(m_verifies, &QCheckBox::toggled, this,
            [this](bool verifies) { document()->exportRun().setToBeVerified(verifies); });
    connect(m_convertsInterface, &QCheckBox::clicked, this, [this](bool converts) {
        PlanOptions options = document()->project().options;
        options.convertsInterface = converts;
        options.convertsEnd.clear();
        document()->edit(converts ? "Convert Inputs and Outputs" : "Keep Inputs and Outputs", options);
    });
    m_rescales->setToolTip("Scales some weights by powers of two, so that tensors which would overflow fit float16. "
                           "It takes a profile.");
    connect(m_rescales, &QCheckBox::clicked, this, [this](bool rescales) {
        FusionOptions rewrites = document()->project().fusion;
        rewrites.rescales = rescales;
        document()->editFusions(rescales ? "Rescale" : "Do Not Rescale", rewrites);
    });
    connect(m_target, &QComboBox::activated, this, [this] { m_target->applyTo(*document()); });
    connect(m_format, &QComboBox::activated, this, [this] { setFormat(*document(), m_format->chosen()); });
    connect(&m_endTable->table(), &TableModel::toggled, this, &ExportPanel::toggleEnd);
    m_endTable->setHeaderHidden(true);
    m_target->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon); // The dock can be narrow.
    m_target->setMinimumContentsLength(8);

    auto* details = new QScrollArea;
    details->setAccessibleName("What the export will hold");
    details->setFrameShape(QFrame::NoFrame);
    details->setWidgetResizable(true);
    details->setWidget(makeColumn({makeRow({new QLabel("Convert to"), m_format, m_target}), m_summary, m_warnings,
                                   m_estimate, m_rescales, m_convertsInterface, m_endTable, new QWidget},
                                  7));
    content().setSpacing(8);
    content().addWidget(details, 1);
    content().addWidget(m_verifies);
    content().addWidget(m_path);
    content().addLayout(makeRow({m_exportButton, makeButton("Browse…", this, [this] { browse(); })}));
    content().addWidget(m_progress);
    content().addWidget(m_result);

    content().addWidget(makeButton("Export a Script or List Instead…", this, [this] { emit scriptRequested(); }));
}

void ExportPanel::connectTo(Document& document) {
    connect(&document.exportRun(), &ExportRun::progressed, this, &ExportPanel::showRun);
    connect(&document.exportRun(), &ExportRun::succeeded, this, [this, &document] {
        if (document.exportRun().isToBeVerified())
            emit verificationStarted();
    });
}

void ExportPanel::showAnalysis(bool isNewModel) {
    const Analysis& analysis = document()->analysis();
    const Plan& plan = *analysis.exportedPlan();
    const PlanTotals& totals = plan.totals;
    Html html(palette());
    html.row(plan.half == &float16 ? "Float16" : "Bfloat16", escaped(countOf(totals.halfNodes, "node")));
    html.row("Float32", escaped(formatted("{} ({} blocked)", countOf(totals.fullNodes, "node"),
                                          formatCount(totals.blockedNodes))));
    html.row("Casts", escaped(formatted("{} added, {} removed", formatCount(totals.addedCasts),
                                        formatCount(totals.removedCasts))));
    html.row("Weights", escaped(formatted("{}, from {}", formatBytes(totals.weightBytes),
                                          formatBytes(plan.model().file->store().totalBytes()))));
    if (!analysis.conversion->project.fusion.rules.empty())
        html.row("Fused", escaped(formatted("{}, from {}", countOf(plan.model().nodes.size(), "node"),
                                            formatCount(analysis.sourcePlan()->model().nodes.size()))));
    constexpr std::size_t mostRescalings = 3;
    for (const Rescaling& rescaling : analysis.conversion->result->rescalings | std::views::take(mostRescalings))
        html.row("Rescaled", escaped(rescaling.describe()));
    m_summary->setText(html.finish());

    QStringList warnings;
    for (const auto& list :
         {plan.warnings, runtimeWarnings(*analysis.conversion), rewriteWarnings(*analysis.conversion)})
        for (const std::string& warning : list)
            warnings << "! " + sentence(warning);
    m_warnings->setText(warnings.join("\n\n"));
    m_warnings->setVisible(!warnings.empty());
    m_rescales->setChecked(document()->project().fusion.rescales);
    m_convertsInterface->setChecked(document()->project().options.convertsInterface);
    const auto suggestionFor = [this](Format format) {
        return suggestedPath(*document(), toQt(formatted("_{}.onnx", keyOf(format))));
    };
    const QString chosen = document()->exportRun().target();
    const bool isSuggested =
        chosen.isEmpty() ||
        std::ranges::count(std::array{Format::Fp16, Format::Bf16, Format::Fp32}, chosen, suggestionFor) > 0;
    if (const QString path = isSuggested ? suggestionFor(plan.options.format) : chosen;
        path != m_path->text() || isNewModel)
        m_path->setText(path);
    m_format->showFor(*document());
    m_target->showFor(*document());
    m_estimate->showFor(document()->analysis());
    showEnds();
    showRun();
}

void ExportPanel::showEnds() {
    const PlanPtr plan = document()->analysis().plan;
    m_ends = plan->model().requiredInputs();
    std::ranges::copy(plan->model().graphs[mainGraph].outputs, std::back_inserter(m_ends));
    std::erase_if(m_ends, [&](ValueId end) { return plan->inSource(end) == Precision::Other; });
    m_endTable->table().setRows(
        static_cast<int>(m_ends.size()), [plan, ends = m_ends](int row, int column, int role) -> QVariant {
            const std::string& id = plan->model().values[ends[row]].id;
            const auto own = plan->options.convertsEnd.find(id);
            if (role == Qt::CheckStateRole && column == 0)
                return (own == plan->options.convertsEnd.end() ? plan->options.convertsInterface : own->second)
                           ? Qt::Checked
                           : Qt::Unchecked;
            return role == Qt::DisplayRole
                       ? toQt(column == 0 ? id : nameOf(plan->elementOf(plan->atBoundary(mainGraph, ends[row]))))
                       : QVariant();
        });
    m_endTable->setFixedHeight(
        (std::min(static_cast<int>(m_ends.size()), 6) * std::max(m_endTable->sizeHintForRow(0), 0)) + 6);
}

void ExportPanel::toggleEnd(int row, bool converts) {
    PlanOptions options = document()->project().options;
    const std::string& id = document()->model().values[m_ends[row]].id;
    options.convertsEnd[id] = converts;
    if (converts == options.convertsInterface)
        options.convertsEnd.erase(id);
    document()->edit((converts ? "Convert " : "Keep ") + withoutMnemonics(toQt(id)), options);
}

void ExportPanel::showRun() {
    if (!document())
        return;
    const ExportRun& run = document()->exportRun();
    m_progress->setProgress(run.progress());
    m_exportButton->setEnabled(!run.progress());
    m_verifies->setChecked(run.isToBeVerified());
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
        startExport(*document(), target);
}

} // namespace halfscope::ui
