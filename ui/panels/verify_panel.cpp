#include "ui/panels/verify_panel.h"

#include "core/base/text.h"
#include "core/precision/block_edits.h"
#include "ui/document/block_commands.h"
#include "ui/document/run_commands.h"
#include "ui/panels/node_rows.h"
#include "ui/widgets/qt_text.h"
#include <QFileDialog>
#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace halfscope::ui {
namespace {

constexpr std::size_t mostNodes = 200;
constexpr std::size_t mostOutputs = 3;

QString describe(const Verdict& verdict, Document& document) {
    const CheckRun& run = document.checkRun();
    const bool isPlan = run.verifiedFile().empty();
    const char* plan =
        run.verifiedProject() == document.project() ? "The plan" : "The plan as it was before your last edits";
    if (const Project& tried = run.verifiedProject();
        tried.options.format == Format::Fp32 && !tried.fusion.rules.empty())
        plan = tried.fusion.onlyMatch.empty() ? "The fused model, in float32," : "That one fusion, in float32,";
    std::string text = formatted("{} {} {} the limit.", verdict.maxError() <= run.errorLimit() ? "✓" : "▲",
                                 isPlan ? plan : run.verifiedFile().filename().string(),
                                 verdict.maxError() <= run.errorLimit() ? "meets" : "misses");
    std::vector<Verdict::Output> outputs = verdict.outputs;
    std::ranges::stable_sort(outputs, std::greater(), &Verdict::Output::maxError);
    for (const Verdict::Output& output : outputs | std::views::take(mostOutputs))
        text += formatted("\n{}: {}{}", printable(output.name),
                          output.mismatch.empty() ? "error " + formatError(output.maxError) : output.note,
                          std::isfinite(output.cosine) ? formatted(", cosine {:.6f}", output.cosine) : "");
    if (outputs.size() > mostOutputs)
        text += formatted("\n{} with less error", countOf(outputs.size() - mostOutputs, "output"));
    if (!verdict.firstNonFinite.empty())
        text += "\nFirst NaN or infinity: " + printable(verdict.firstNonFinite);
    if (!verdict.firstZeroed.empty())
        text += "\nAn overflow comes out as zeros at " + verdict.firstZeroed;
    return toQt(formatted("{}\nRan {}.", text, verdict.describeRun()));
}

} // namespace

VerifyPanel::VerifyPanel()
    : Panel("Verify", "Open a model, then see here how accurate its conversion is."), m_buttons(new QWidget) {
    m_status->setAccessibleName("Verdict");
    m_limit->setToolTip("The largest difference allowed, over an output's largest magnitude.");
    QPushButton* tune = makeButton("Tune", this, [this] { startTuning(*document()); });
    tune->setToolTip("Blocks as few more nodes as meet the limit. Cancel keeps the best so far.");
    m_buttons->setLayout(makeRow({makeButton("Verify Plan", this, [this] { startVerifying(*document()); }),
                                  makeButton("Verify File…", this, [this] { verifyFile(); }), tune}));
    m_buttons->layout()->setContentsMargins({});

    connect(m_limit, &QDoubleSpinBox::valueChanged, this, [this](double limit) {
        if (document() && limit != document()->checkRun().errorLimit()) {
            document()->checkRun().setErrorLimit(limit);
            showAnalysis(false);
        }
    });
    connect(m_progress, &ProgressRow::cancelRequested, this, [this] { document()->checkRun().cancel(); });
    connect(m_table, &TableView::rowsChosen, this, [this] { selectRows(*document(), *m_table, m_nodes); });
    connect(&m_table->table(), &TableModel::toggled, this,
            [this](int row, bool blocked) { setNodesBlocked(*document(), {&m_nodes[row], 1}, blocked); });
    m_table->setPlaceholder("Nothing has been verified.");

    content().addLayout(makeRow({new QLabel("Error limit"), m_limit}));
    content().addWidget(m_buttons);
    content().addWidget(m_progress);
    content().addWidget(m_status);
    content().addWidget(m_table, 1);
}

void VerifyPanel::connectTo(Document& document) {
    connect(&document.checkRun(), &CheckRun::progressed, this, &VerifyPanel::showRun);
    connect(&document.checkRun(), &CheckRun::verified, this, &VerifyPanel::colouringRequested);
}

void VerifyPanel::verifyFile() {
    const QString path = QFileDialog::getOpenFileName(
        this, "Verify a Converted Model", document()->exportRun().target(), "ONNX models (*.onnx);;All files (*)");
    if (!path.isEmpty() && document())
        startVerifying(*document(), toPath(path));
}

void VerifyPanel::showRun() {
    if (!document())
        return;
    const CheckRun& run = document()->checkRun();
    m_progress->setProgress(run.kind() == CheckRun::Kind::Measure ? std::nullopt : run.progress());
    m_buttons->setEnabled(!run.progress());
    const auto& verdict = document()->analysis().observed.verdict;
    if (!run.tuningOutcome().isEmpty())
        m_status->setText(run.tuningOutcome());
    else
        m_status->setText(verdict ? describe(*verdict, *document())
                                  : "Runs the original and its conversion on the inputs chosen under Profile, and "
                                    "compares them. With no GPU, half precision is emulated.");
}

void VerifyPanel::showAnalysis(bool /*isNewModel*/) {
    m_limit->setValue(document()->checkRun().errorLimit());
    showRun();
    showVerdict(document()->analysis().observed.verdict);
}

void VerifyPanel::showVerdict(const std::shared_ptr<const Verdict>& verdict) {
    m_nodes = verdict ? verdict->worstNodes(mostNodes) : std::vector<NodeId>();
    m_table->table().setRows(
        static_cast<int>(m_nodes.size()),
        [plan = document()->analysis().plan, verdict, nodes = m_nodes](int row, int column, int role) -> QVariant {
            const NodeId node = nodes[row];
            if (role == Qt::CheckStateRole && column == 0 && isBlockable(*plan, node))
                return plan->nodes[node].isBlocked() ? Qt::Checked : Qt::Unchecked;
            if (role == TableModel::sortRole && column == 1)
                return verdict->nodes[node].growth;
            return role == Qt::DisplayRole
                       ? toQt(column == 0 ? plan->model().nodes[node].id : formatError(verdict->nodes[node].growth))
                       : QVariant();
        });
    if (verdict && !m_plot) {
        m_plot = new TrendPlot("Relative error along the graph");
        content().insertWidget(content().indexOf(m_table), m_plot, 1);
        connect(m_plot, &TrendPlot::nodeClicked, this,
                [this](NodeId node) { document()->selection().selectNodes({node}); });
    }
    if (m_plot)
        m_plot->setVisible(verdict != nullptr);
    if (!verdict)
        return;
    IdVector<NodeId, float> errors;
    for (const Verdict::NodeError& node : verdict->nodes)
        errors.add(node.error);
    m_plot->setValues(std::move(errors), document()->checkRun().errorLimit(), 0);
}

void VerifyPanel::showSelection() {
    showSelectedRow(*document(), *m_table, m_nodes);
    if (m_plot)
        m_plot->setMarked(document()->selection().onlyNode());
}

} // namespace halfscope::ui
