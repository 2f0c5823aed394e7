#include "ui/advanced/conversion_panel.h"

#include "core/base/text.h"
#include "core/model/model_file.h"
#include "ui/document/block_commands.h"
#include "ui/widgets/qt_text.h"

#include <QFormLayout>

namespace halfscope::ui {
namespace {

QString summaryOf(const Conversion& conversion) {
    const Plan& plan = *conversion.plan;
    const PlanTotals& totals = plan.totals;
    return toQt(formatted("The export has {} in {} and {} in float32. It adds {}, and its weights take {} for {}.",
                          countOf(totals.halfNodes, "node"), plan.half->name, formatCount(totals.fullNodes),
                          countOf(totals.addedCasts, "Cast"), formatBytes(totals.weightBytes),
                          formatBytes(conversion.source->model->file->store().totalBytes())));
}

} // namespace

ConversionPanel::ConversionPanel(Document& document) : Panel(document, "Conversion") {
    m_threshold->setToolTip("A node is at risk when one of its tensors passes this magnitude. Float16 ends at 65504.");
    m_hasLimit->setToolTip("The error is the largest difference over the output's largest magnitude. Without this, "
                           "each output is judged by the measure that fits it.");
    m_rescales->setToolTip("Scales some weights by powers of two, so that tensors which would overflow fit float16. "
                           "It takes a profile.");
    for (const std::string_view name : Release::names)
        m_release->addItem(toQt(name));
    m_summary->setAccessibleName("What the export will hold");
    connectControls();

    auto* form = new QFormLayout;
    form->setFieldGrowthPolicy(QFormLayout::FieldsStayAtSizeHint);
    form->addRow("Keep in float32 what passes", m_threshold);
    form->addRow(m_hasLimit, m_limit);
    form->addRow("Plan for ONNX Runtime", m_release);
    content().addLayout(form);
    for (QWidget* part : std::initializer_list<QWidget*>{m_rescales, m_keepsKernels, m_convertsInterface, m_endTable,
                                                         m_summary, m_estimate, m_warnings})
        content().addWidget(part, part == m_endTable ? 1 : 0);
}

void ConversionPanel::connectControls() {
    const auto setLimit = [this] {
        document().change("Change Error Limit", [this](Project& project) {
            project.errorLimit = m_hasLimit->isChecked() ? std::optional(m_limit->value()) : std::nullopt;
        });
    };
    connect(m_hasLimit, &QCheckBox::clicked, this, setLimit);
    connect(m_limit, &QDoubleSpinBox::valueChanged, this, setLimit);
    connect(m_threshold, &QDoubleSpinBox::valueChanged, this,
            [this](double threshold) { setThreshold(document(), static_cast<float>(threshold)); });
    connect(m_release, &QComboBox::textActivated, this, [this](const QString& name) {
        document().change("Change Release", [&](Project& project) { project.options.release = name.toStdString(); });
    });
    connect(m_rescales, &QCheckBox::clicked, this, [this](bool rescales) {
        FusionOptions rewrites = document().project().fusion;
        rewrites.rescales = rescales;
        document().editFusions(rescales ? "Rescale" : "Do Not Rescale", rewrites);
    });
    connect(m_keepsKernels, &QCheckBox::clicked, this, [this](bool keeps) {
        document().change(keeps ? "Keep Kernels" : "Ignore Kernels",
                          [keeps](Project& project) { project.options.keepsKernels = keeps; });
    });
    connect(m_convertsInterface, &QCheckBox::clicked, this, [this](bool converts) {
        document().change(converts ? "Convert Inputs and Outputs" : "Keep Inputs and Outputs", [&](Project& project) {
            project.options.convertsInterface = converts;
            project.options.convertsEnd.clear();
        });
    });
    connect(&m_endTable->table(), &TableModel::toggled, this, &ConversionPanel::toggleEnd);
}

void ConversionPanel::showAnalysis(bool /*isNewModel*/) {
    const Conversion& conversion = *document().analysis().conversion;
    showChoices();
    showEnds();
    m_summary->setText(summaryOf(conversion));
    m_estimate->showFor(document().analysis());
    std::vector<std::string> warnings = conversion.plan->warnings;
    for (const auto& more : {runtimeWarnings(conversion), rewriteWarnings(conversion)})
        std::ranges::copy(more, std::back_inserter(warnings));
    showWarnings(*m_warnings, warnings);
}

void ConversionPanel::showChoices() {
    const Project& project = document().project();
    const QSignalBlocker quietThreshold(m_threshold);
    const QSignalBlocker quietLimit(m_limit);
    m_threshold->setMaximum(halfFormatOf(project.options.format).limit);
    m_threshold->setValue(project.options.threshold);
    m_hasLimit->setChecked(project.errorLimit.has_value());
    m_limit->setEnabled(project.errorLimit.has_value());
    m_limit->setValue(project.errorLimit.value_or(Verdict::usualLimit));
    m_release->setCurrentText(toQt(project.options.release));
    m_rescales->setChecked(project.fusion.rescales);
    m_keepsKernels->setChecked(project.options.keepsKernels);
    m_convertsInterface->setChecked(project.options.convertsInterface);
}

void ConversionPanel::showEnds() {
    const PlanPtr plan = document().analysis().plan;
    m_ends = plan->model().requiredInputs();
    std::ranges::copy(plan->model().graphs[mainGraph].outputs, std::back_inserter(m_ends));
    std::erase_if(m_ends, [&](ValueId end) { return plan->inSource(end) == Precision::Other; });
    m_endTable->table().setRows(
        static_cast<int>(m_ends.size()), [plan, ends = m_ends](int row, int column, int role) -> QVariant {
            const std::string& id = plan->model().values[ends[row]].id;
            const auto own = plan->options.convertsEnd.find(id);
            const bool converts =
                own == plan->options.convertsEnd.end() ? plan->options.convertsInterface : own->second;
            if (role == Qt::CheckStateRole && column == 0)
                return converts ? Qt::Checked : Qt::Unchecked;
            if (role != Qt::DisplayRole)
                return {};
            return toQt(column == 0 ? id : nameOf(plan->elementOf(plan->atBoundary(mainGraph, ends[row]))));
        });
}

void ConversionPanel::toggleEnd(int row, bool converts) {
    const std::string& id = document().model().values[m_ends[row]].id;
    document().change((converts ? "Convert " : "Keep ") + withoutMnemonics(toQt(id)), [&](Project& project) {
        project.options.convertsEnd[id] = converts;
        if (converts == project.options.convertsInterface)
            project.options.convertsEnd.erase(id);
    });
}

} // namespace halfscope::ui
