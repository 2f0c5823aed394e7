#include "ui/advanced/pins_panel.h"

#include "core/base/text.h"
#include "ui/document/storage.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

PinsPanel::PinsPanel(Document& document) : Panel(document, "Pins") {
    m_table->setPlaceholder("There are no pins. In the graph, P pins the selection to the CPU.");
    m_table->setSortingEnabled(false);
    // In the order of Policy.
    QComboBox* policy = makeChoice("Policy", {"Every legal node on the GPU", "Only nodes that are faster there",
                                              "Faster once copies are counted"});
    policy->setCurrentIndex(static_cast<int>(Policy::FasterWithCopies));
    QPushButton* apply =
        makeButton("Suggest Pins", this, [this, policy] { suggest(static_cast<Policy>(policy->currentIndex())); });
    apply->setToolTip("Adds the policy's pins after your own, which keep their effect.");

    content().addWidget(m_table, 1);
    content().addLayout(makeRow({new QWidget, makeButton("Remove Pins", this, [this] { removePins(); }),
                                 makeButton("Import…", this, [this] { emit importRequested(); }),
                                 makeButton("Export Pins…", this, [this] { emit exportRequested(false); }),
                                 makeButton("Export Whole Placement…", this, [this] { emit exportRequested(true); })}));
    content().addWidget(m_estimate);
    content().addLayout(makeRow({policy, apply, makeButton("Devices…", this, [this] { editDevices(); })}));
    content().addWidget(m_outcome);
}

void PinsPanel::showAnalysis(bool /*isNewModel*/) {
    m_estimate->showFor(document().analysis());
    const ConversionPtr conversion = document().analysis().conversion;
    m_table->table().setRows(static_cast<int>(conversion->project.options.pins.rules.size()),
                             [conversion](int row, int column, int role) -> QVariant {
                                 const Pin& pin = conversion->project.options.pins.rules[row];
                                 if (role != Qt::DisplayRole)
                                     return {};
                                 if (column == 0)
                                     return QStringList{"Automatic", "CPU", "GPU"}[static_cast<int>(pin.device)];
                                 return toQt(describe(pin) + (conversion->isIdle(pin) ? " (matches nothing)" : ""));
                             });
}

void PinsPanel::removePins() {
    PinList pins = document().analysis().sourcePlan()->options.pins;
    std::vector<int> rows = m_table->selectedRows();
    std::ranges::sort(rows, std::greater());
    for (const int row : rows)
        pins.rules.erase(pins.rules.begin() + row);
    document().editPins("Remove Pins", std::move(pins));
}

void PinsPanel::suggest(Policy policy) {
    const auto find = [analysis = document().analysis(), policy](const JobContext&) -> Result<PinList> {
        HS_ASSIGN(const WorkPtr work, analysis.placedWork().get());
        return withSuggestedPins(analysis.conversion->project.options.pins, analysis.placed, *work, loadOwnMachine(),
                                 policy);
    };
    const std::size_t own = document().analysis().conversion->project.options.pins.rules.size();
    m_job.replace(find, [this, own](const Result<PinList>& pins) {
        m_outcome->setText(
            pins ? toQt(formatted("The policy pins {} to the CPU.", countOf(pins->rules.size() - own, "more node")))
                 : sentence(pins.error().message));
        if (pins)
            document().editPins("Suggest Pins", *pins);
    });
}

void PinsPanel::editDevices() {
    const std::optional<Machine> machine = askForMachine(this, loadOwnMachine());
    const Result<> saved = machine ? saveOwnMachine(*machine) : Result<>();
    m_outcome->setText(saved ? "" : sentence(saved.error().message));
    m_estimate->showFor(document().analysis());
}

} // namespace halfscope::ui
