#include "ui/panels/placement_panel.h"

#include "core/base/text.h"
#include "core/cost/fit.h"
#include "core/placement/reasons.h"
#include "ui/document/run_commands.h"
#include "ui/document/storage.h"
#include "ui/panels/node_rows.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/qt_text.h"
#include <QHBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTabWidget>

namespace halfscope::ui {
namespace {

/// A row for each of the placed model's nodes, with why it is predicted to run where it does. Returns the drawn nodes.
std::vector<NodeId> showReasons(const Analysis& analysis, TableView& view, const std::vector<NodeId>& nodes,
                                bool isDifference) {
    view.table().setRows(static_cast<int>(nodes.size()),
                         [placed = analysis.placed, nodes, isDifference](int row, int column, int role) -> QVariant {
                             const NodeId node = nodes[row];
                             if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
                                 return {};
                             const char* measured =
                                 isOnCpu(placed.placement->sites[node]) ? "On the GPU, though " : "On the CPU, though ";
                             const QString text =
                                 toQt(column == 0 ? placed.model().nodes[node].id
                                                  : (isDifference ? measured : "") + explain(*placed.placement, node));
                             return role == Qt::ToolTipRole ? plainToolTip(text) : text;
                         });
    return analysis.drawnNodesOf(nodes);
}

} // namespace

PlacementPanel::PlacementPanel() : Panel("Placement", "Open a model to see where its nodes will run.") {
    for (const std::string_view name : Release::names)
        m_release->addItem("ONNX Runtime " + toQt(name), toQt(name));
    connect(m_subject, &QComboBox::activated, this,
            [this](int index) { document()->analyser().setPlacesPlan(index == 0); });
    connect(m_target, &QComboBox::activated, this, [this] { m_target->applyTo(*document()); });
    connect(m_release, &QComboBox::activated, this, [this] {
        PlanOptions options = document()->project().options;
        options.release = m_release->currentData().toString().toStdString();
        document()->edit("Change Release", options);
    });
    connect(m_causeTable, &TableView::rowsChosen, this, [this] {
        showChosenCause();
        if (const std::vector<int> rows = m_causeTable->selectedRows(); !rows.empty())
            document()->selection().selectNodes(document()->analysis().drawnNodesOf(m_causes[rows.front()].nodes));
    });
    connect(m_fallbackTable, &TableView::rowsChosen, this,
            [this] { selectRows(*document(), *m_fallbackTable, m_fallbacks); });
    connect(m_differenceTable, &TableView::rowsChosen, this,
            [this] { selectRows(*document(), *m_differenceTable, m_differences); });
    m_summary->setAccessibleName("Placement summary");
    m_causeTable->setPlaceholder("Nothing is copied between the CPU and the GPU.");
    m_causeTable->setTextElideMode(Qt::ElideRight);
    m_causeTable->header()->resizeSection(0, fontMetrics().horizontalAdvance("8,888 copies, 888.8 MB "));
    m_fallbackTable->setPlaceholder("Only shape work runs on the CPU, which is harmless.");
    for (TableView* table : {m_fallbackTable, m_differenceTable})
        table->header()->resizeSection(0, 240);

    auto* tabs = new QTabWidget;
    tabs->setAccessibleName("Sides of the placement");
    tabs->setDocumentMode(true);
    tabs->addTab(makeColumn({m_causeTable, m_remedy}, 0), "Copies");
    tabs->addTab(m_fallbackTable, "Fallbacks");
    tabs->addTab(makePinsPage(), "Pins");
    tabs->addTab(makeEstimatePage(), "Estimate");
    tabs->addTab(makeMeasuredPage(), "Measured");
    content().addLayout(makeRow({m_summary, m_subject, m_target, m_release}));
    content().addWidget(m_warnings);
    content().addWidget(tabs, 1);
}

QWidget* PlacementPanel::makePinsPage() {
    m_pinTable->setPlaceholder("No pins. In the graph, P pins the selection to the CPU.");
    m_pinTable->setSortingEnabled(false);
    return makeColumn(
        {m_pinTable,
         makeRow({new QWidget, makeButton("Remove Pins", this, [this] { removePins(); }),
                  makeButton("Import…", this, [this] { emit importPinsRequested(); }),
                  makeButton("Export Pins…", this, [this] { emit exportPinsRequested(false); }),
                  makeButton("Export Whole Placement…", this, [this] { emit exportPinsRequested(true); })})},
        0);
}

QWidget* PlacementPanel::makeEstimatePage() {
    // In the order of Policy.
    QComboBox* policy = makeChoice("Policy", {"Every legal node on the GPU", "Only nodes that are faster there",
                                              "Faster once copies are counted"});
    policy->setCurrentIndex(static_cast<int>(Policy::FasterWithCopies));
    m_fitButton = makeButton("Fit to Measured Times", this, [this] { fitDevices(); });
    connect(m_keepsKernels, &QCheckBox::clicked, this, [this](bool keeps) {
        PlanOptions options = document()->project().options;
        options.keepsKernels = keeps;
        document()->edit(keeps ? "Keep Kernels" : "Ignore Kernels", options);
    });
    QPushButton* apply =
        makeButton("Suggest Pins", this, [this, policy] { suggest(static_cast<Policy>(policy->currentIndex())); });
    apply->setToolTip("Adds the policy's pins after your own, which keep their effect.");
    m_fit->setAlignment(Qt::AlignTop);
    return makeColumn({m_estimate,
                       makeRow({policy, apply, makeButton("Devices…", this, [this] { editDevices(); }), m_fitButton}),
                       m_keepsKernels, m_fit},
                      3);
}

QWidget* PlacementPanel::makeMeasuredPage() {
    const QStringList levels{"off", "basic", "extended", "all"};
    QComboBox* level = makeChoice("Graph optimization", {});
    for (const QString& name : levels)
        level->addItem("Optimization: " + name, name);
    const auto measure = [this, level] { startMeasuring(*document(), level->currentData().toString()); };
    connect(m_progress, &ProgressRow::cancelRequested, this, [this] { document()->checkRun().cancel(); });
    m_measured->setAccessibleName("Measured placement");
    return makeColumn(
        {m_measured, m_progress, m_differenceTable,
         makeRow({new QWidget, level, makeButton("Ask the Runtime", this, measure),
                  makeButton("Import Log or Timings…", this, [this] { emit importMeasurementRequested(); })})},
        2);
}

void PlacementPanel::connectTo(Document& document) {
    connect(&document.checkRun(), &CheckRun::progressed, this, &PlacementPanel::showRun);
}

void PlacementPanel::showRun() {
    if (document())
        m_progress->setProgress(document()->checkRun().kind() == CheckRun::Kind::Measure
                                    ? document()->checkRun().progress()
                                    : std::nullopt);
}

void PlacementPanel::showAnalysis(bool isNewModel) {
    const Analysis& analysis = document()->analysis();
    const Placement& placement = *analysis.placed.placement;
    const Model& model = analysis.placed.model();
    m_subject->setCurrentIndex(analysis.placed.isPlanned ? 0 : 1);
    m_subject->setEnabled(!analysis.view.showsFused);
    m_target->showFor(*document());
    m_release->setCurrentIndex(m_release->findData(toQt(placement.gpu->release.name)));
    m_keepsKernels->setChecked(analysis.plan->options.keepsKernels);
    std::vector<NodeId> fallbacks;
    std::ranges::copy_if(model.nodes.ids(), std::back_inserter(fallbacks),
                         [&](NodeId node) { return missesGpu(placement.sites[node]); });
    m_summary->setText(toQt(formatted(
        "Predicted with optimization off: {} on {}, {} on the CPU for shapes, {}.",
        formatCount(std::ranges::count_if(placement.sites, isOnGpu)), placement.gpu->title,
        formatCount(std::ranges::count(placement.sites, Site::ShapeWork)), countOf(fallbacks.size(), "fallback"))));
    QStringList warnings;
    for (const std::string& warning : placementWarnings(model, placement))
        warnings << "! " + sentence(warning);
    m_warnings->setText(warnings.join('\n'));
    m_warnings->setVisible(!warnings.empty());
    m_fallbacks = showReasons(analysis, *m_fallbackTable, fallbacks, false);
    showPins();
    showMeasurement();
    showRun();
    m_estimate->showFor(analysis);

    if (isNewModel)
        m_actionJob.abandon();
    if (std::exchange(m_placedSubject, analysis.placed.plan->subject) != analysis.placed.plan->subject)
        showCauses({});
    const auto find = [analysis](const JobContext&) {
        return analysis.placedWork().get().map([&](const WorkPtr& work) {
            return findCopyCauses(analysis.placed.model(), *analysis.placed.placement, *work);
        });
    };
    m_causeJob.replace(find, [this](const Result<std::vector<CopyCause>>& causes) {
        showCauses(causes.value_or(std::vector<CopyCause>()));
    });
}

void PlacementPanel::showSelection() {
    showSelectedRow(*document(), *m_fallbackTable, m_fallbacks);
    showSelectedRow(*document(), *m_differenceTable, m_differences);
}

void PlacementPanel::showCauses(std::vector<CopyCause> causes) {
    m_causes = std::move(causes);
    m_causeTable->table().setRows(
        static_cast<int>(m_causes.size()), [causes = m_causes](int row, int column, int role) -> QVariant {
            const CopyCause& cause = causes[row];
            if (role == TableModel::sortRole && column == 0)
                return static_cast<qulonglong>(cause.copies);
            if (role == Qt::ToolTipRole)
                return plainToolTip(sentence(cause.cause) + '\n' + toQt(cause.remedy));
            return role == Qt::DisplayRole ? toQt(column == 0 ? cause.title() : cause.cause) : QVariant();
        });
    showChosenCause();
}

void PlacementPanel::showChosenCause() {
    const std::vector<int> rows = m_causeTable->selectedRows();
    m_remedy->setText(m_causes.empty() ? ""
                                       : toQt(formatted("{}: {}", rows.empty() ? "Remedy for the first" : "Remedy",
                                                        m_causes[rows.empty() ? 0 : rows.front()].remedy)));
}

void PlacementPanel::showPins() {
    const ConversionPtr conversion = document()->analysis().conversion;
    m_pinTable->table().setRows(static_cast<int>(conversion->project.options.pins.rules.size()),
                                [conversion](int row, int column, int role) -> QVariant {
                                    const Pin& pin = conversion->project.options.pins.rules[row];
                                    if (role != Qt::DisplayRole)
                                        return {};
                                    if (column == 0)
                                        return QStringList{"Automatic", "CPU", "GPU"}[static_cast<int>(pin.device)];
                                    return toQt(describe(pin) + (conversion->isIdle(pin) ? " (matches nothing)" : ""));
                                });
}

void PlacementPanel::showMeasurement() {
    const Analysis& analysis = document()->analysis();
    const Placement& placement = *analysis.placed.placement;
    const Measurement* measured = analysis.measurement.get();
    m_differences = showReasons(analysis, *m_differenceTable,
                                measured ? measured->differences(placement) : std::vector<NodeId>(), true);
    m_fitButton->setEnabled(measured && !measured->givesTimesAlone && !measured->seconds.empty());
    if (measured && measured->givesTimesAlone) {
        m_differenceTable->setPlaceholder("A run on another GPU's provider is not compared with the prediction.");
        m_measured->setText(toQt(formatted("Measured by {}. It ran on {}, so only its times were read.",
                                           analysis.measuredBy, measured->gpu->title)));
        return;
    }
    m_differenceTable->setPlaceholder(measured ? "Every node that it names is where it was predicted."
                                               : "Nothing has been measured.");
    const std::string counts =
        measured ? formatted("Measured by {}: {} on {}, {} on the CPU, {} copies ({} predicted). ", analysis.measuredBy,
                             formatCount(measured->onGpu), measured->gpu->title, formatCount(measured->onCpu),
                             formatCount(measured->copies), formatCount(placement.copies.size()))
                 : "";
    m_measured->setText(toQt(counts + "The runtime's default optimization can change the counts."));
}

void PlacementPanel::removePins() {
    PinList pins = document()->analysis().sourcePlan()->options.pins;
    std::vector<int> rows = m_pinTable->selectedRows();
    std::ranges::sort(rows, std::greater());
    for (const int row : rows)
        pins.rules.erase(pins.rules.begin() + row);
    document()->editPins("Remove Pins", std::move(pins));
}

void PlacementPanel::suggest(Policy policy) {
    const auto find = [analysis = document()->analysis(), policy](const JobContext&) -> Result<PinList> {
        HS_ASSIGN(const WorkPtr work, analysis.placedWork().get());
        return withSuggestedPins(analysis.conversion->project.options.pins, analysis.placed, *work, loadOwnMachine(),
                                 policy);
    };
    const std::size_t own = document()->analysis().conversion->project.options.pins.rules.size();
    m_actionJob.replace(find, [this, own, asked = QPointer(document())](const Result<PinList>& pins) {
        m_fit->setText(
            pins ? toQt(formatted("The policy pins {} to the CPU.", countOf(pins->rules.size() - own, "more node")))
                 : sentence(pins.error().message));
        if (pins && asked)
            asked->editPins("Suggest Pins", *pins);
    });
}

void PlacementPanel::editDevices() {
    const std::optional<Machine> machine = askForMachine(this, loadOwnMachine());
    const Result<> saved = machine ? saveOwnMachine(*machine) : Result<>();
    m_fit->setText(saved ? "" : sentence(saved.error().message));
    if (document())
        m_estimate->showFor(document()->analysis());
}

void PlacementPanel::fitDevices() {
    const auto fit = [analysis = document()->analysis()](const JobContext&) -> Result<QString> {
        HS_ASSIGN(const WorkPtr work, analysis.placedWork().get());
        Machine machine = loadOwnMachine();
        QStringList lines;
        for (const Device device : {Device::Cpu, Device::Gpu}) {
            if (const std::optional<Fit> found =
                    fitProcessor(*analysis.placed.placement, *work, *analysis.measurement, device)) {
                (device == Device::Cpu ? machine.cpu : machine.gpu) = found->processor;
                lines << toQt(formatted("{} fitted to {}.", device == Device::Cpu ? "CPU" : "GPU", describe(*found)));
            }
        }
        HS_TRY(saveOwnMachine(machine));
        return lines.empty() ? "Too few nodes were timed." : lines.join('\n');
    };
    m_actionJob.replace(fit, [this](const Result<QString>& text) {
        m_fit->setText(text ? *text : sentence(text.error().message));
        if (document())
            m_estimate->showFor(document()->analysis());
    });
}

} // namespace halfscope::ui
