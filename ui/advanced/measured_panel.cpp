#include "ui/advanced/measured_panel.h"

#include "core/base/text.h"
#include "core/cost/fit.h"
#include "ui/document/run_commands.h"
#include "ui/document/storage.h"
#include "ui/panels/node_rows.h"
#include "ui/widgets/qt_text.h"

#include <QHeaderView>

namespace halfscope::ui {

MeasuredPanel::MeasuredPanel(Document& document)
    : Panel(document, "Measured"), m_fitButton(makeButton("Fit Estimates", this, [this] { fitDevices(); })) {
    QComboBox* level = makeChoice("Graph optimization", {});
    for (const char* name : {"off", "basic", "extended", "all"})
        level->addItem(QString("Optimization: ") + name, name);
    const auto measure = [&document, level] { startMeasuring(document, level->currentData().toString()); };
    connect(m_table, &TableView::rowsChosen, this,
            [this, &document] { selectRows(document, *m_table, m_differences); });
    m_summary->setAccessibleName("Measured placement");
    m_table->header()->resizeSection(0, 240);
    m_fitButton->setToolTip("Sets the rates of your devices so that the estimates meet the measured times.");

    content().addWidget(m_summary);
    content().addWidget(m_table, 1);
    content().addWidget(m_fit);
    content().addLayout(
        makeRow({level, makeButton("Ask the Runtime", this, measure),
                 makeButton("Import Log or Timings…", this, [this] { emit importRequested(); }), m_fitButton}));
}

void MeasuredPanel::showAnalysis(bool /*isNewModel*/) {
    const Analysis& analysis = document().analysis();
    const Placement& placement = *analysis.placed.placement;
    const Measurement* measured = analysis.measurement.get();
    m_differences =
        showReasons(analysis, *m_table, measured ? measured->differences(placement) : std::vector<NodeId>(), true);
    m_fitButton->setEnabled(measured && !measured->givesTimesAlone && !measured->seconds.empty());
    if (measured && measured->givesTimesAlone) {
        m_table->setPlaceholder("A run on another GPU's provider is not compared with the prediction.");
        m_summary->setText(toQt(formatted("Measured by {}. It ran on {}, so only its times were read.",
                                          analysis.measuredBy, measured->gpu->title)));
        return;
    }
    m_table->setPlaceholder(measured ? "Every node that it names is where it was predicted."
                                     : "Nothing has been measured.");
    const std::string counts =
        measured ? formatted("Measured by {}: {} on {}, {} on the CPU, {} copies ({} predicted). ", analysis.measuredBy,
                             formatCount(measured->onGpu), measured->gpu->title, formatCount(measured->onCpu),
                             formatCount(measured->copies), formatCount(placement.copies.size()))
                 : "";
    m_summary->setText(toQt(counts + "The runtime's default optimization can change the counts."));
}

void MeasuredPanel::showSelection() {
    showSelectedRow(document(), *m_table, m_differences);
}

void MeasuredPanel::fitDevices() {
    const auto fit = [analysis = document().analysis()](const JobContext&) -> Result<QString> {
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
    m_job.replace(
        fit, [this](const Result<QString>& text) { m_fit->setText(text ? *text : sentence(text.error().message)); });
}

} // namespace halfscope::ui
