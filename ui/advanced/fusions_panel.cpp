#include "ui/advanced/fusions_panel.h"

#include "core/base/text.h"
#include "core/explore/attributes.h"
#include "core/ops/op_traits.h"
#include "ui/document/run_commands.h"
#include "ui/widgets/html.h"
#include "ui/widgets/qt_text.h"
#include <QHBoxLayout>
#include <QHeaderView>
#include <QPointer>
#include <QPushButton>

namespace halfscope::ui {
namespace {

/// A line for each node, but for constants and shape arithmetic if there is anything else.
QString listNodes(const Model& model, std::vector<NodeId> nodes, const Html& html) {
    const auto isMinor = [&](NodeId id) {
        const Node& node = model.nodes[id];
        return node.is("Constant") || node.output(0) == none<ValueId> ||
               !isFloat(model.values[node.output(0)].type.element);
    };
    const std::size_t minor = std::ranges::all_of(nodes, isMinor) ? 0 : std::erase_if(nodes, isMinor);
    QStringList lines;
    for (const NodeId id : nodes) {
        lines << escaped(model.nodes[id].op);
        for (const auto& [name, value] : model.nodes[id].domain.empty() ? decltype(describeAttributes(model, Node()))()
                                                                        : describeAttributes(model, model.nodes[id]))
            lines << html.faint(escaped(formatted("{} {}", name, value)));
    }
    if (minor > 0)
        lines << html.faint(escaped(formatted("and {} for sizes", formatCount(minor))));
    return lines.empty() ? html.faint("nothing") : lines.join("<br>");
}

} // namespace

FusionsPanel::FusionsPanel(Document& document) : Panel(document, "Fusions") {
    connect(m_packs, &QCheckBox::clicked, this, [this](bool packs) {
        edit("Change Fusions", [packs](FusionOptions& fusion) { fusion.packsForCuda = packs; });
    });
    connect(m_raisesOpset, &QCheckBox::clicked, this, [this](bool raises) {
        edit("Raise Opset", [raises](FusionOptions& fusion) { fusion.raisesOpset = raises; });
    });
    connect(m_showsFused, &QCheckBox::clicked, this,
            [&document](bool shows) { document.analyser().setShowsFused(shows); });
    connect(&m_ruleTable->table(), &TableModel::toggled, this, &FusionsPanel::toggleRule);
    connect(&m_matchTable->table(), &TableModel::toggled, this, &FusionsPanel::toggleMatch);
    connect(m_ruleTable, &TableView::rowsChosen, this, &FusionsPanel::showFindings);
    connect(m_matchTable, &TableView::rowsChosen, this, [this] {
        showChosenMatch();
        if (const FusionMatch* match = chosenMatch())
            reveal(match->nodes);
    });
    connect(m_missTable, &TableView::rowsChosen, this, [this] {
        if (const std::vector<int> rows = m_missTable->selectedRows(); !rows.empty())
            reveal({m_misses[rows.front()]->node});
    });
    m_ruleTable->holdNumbers(1, "88,888");
    m_ruleTable->setFixedWidth(fontMetrics().horizontalAdvance("embed-layer-norm 88,8888") + 56);
    m_missTable->header()->resizeSection(0, 150);
    m_missTable->setPlaceholder("Nothing nearly matches.");
    m_matchTable->setHeaderHidden(true);
    m_comparison->setAccessibleName("Before and after");
    m_effect->setAccessibleName("Effect of the fusions");

    m_parity->setAccessibleName("Parity");
    QPushButton* parity = makeButton("Check Parity", this, [this] { checkParity(); });
    parity->setToolTip("Runs the original and the fused model in float32: with the selected match alone, or else with "
                       "all that are on.");
    const auto fuseAll = [this] { edit("Fuse All", [](FusionOptions& fusion) { fusion.rules = allFusionRules(); }); };
    const auto fuseNone = [this] { edit("Fuse None", [](FusionOptions& fusion) { fusion.rules.clear(); }); };
    auto* columns = new QHBoxLayout;
    columns->addWidget(m_ruleTable);
    columns->addWidget(makeColumn({makeRow({m_matchTable, m_comparison}), m_missTable}, 0), 1);
    content().addLayout(makeRow(
        {m_showsFused, parity, makeButton("Fuse All", this, fuseAll), makeButton("Fuse None", this, fuseNone)}));
    content().addLayout(columns, 1);
    content().addWidget(m_effect);
    content().addWidget(m_parity);
    content().addLayout(makeRow({m_packs, m_raisesOpset, m_foldsBytes}));
    m_foldsBytes->setToolTip("Lets the dequantize rule fold int8 and uint8 constants too.");
    connect(m_foldsBytes, &QCheckBox::clicked, this, &FusionsPanel::foldBytes);
}

void FusionsPanel::edit(const QString& title, const std::function<void(FusionOptions&)>& change) {
    FusionOptions fusion = document().project().fusion;
    change(fusion);
    document().editFusions(title, fusion);
}

void FusionsPanel::checkParity() {
    startParityCheck(
        document(), chosenMatch() ? chosenMatch()->id : "", [label = QPointer(m_parity)](const Verdict& verdict) {
            if (!label)
                return;
            label->setText(toQt(formatted("Fused and in float32, its largest error is {}. It ran {}.",
                                          formatError(verdict.maxError(), verdict.mismatch()), verdict.describeRun())));
            label->show();
        });
}

void FusionsPanel::foldBytes(bool folds) {
    edit(folds ? "Dequantize 8-bit Weights" : "Keep 8-bit Weights", [folds](FusionOptions& fusion) {
        fusion.dequantized = FusionOptions().dequantized;
        if (folds)
            fusion.dequantized.insert({ElementType::Int8, ElementType::UInt8});
    });
}

void FusionsPanel::toggleRule(int row, bool isOn) {
    const std::string name(m_rules[row]->name);
    edit((isOn ? "Fuse " : "Do Not Fuse ") + toQt(name), [&](FusionOptions& fusion) {
        if (isOn)
            return fusion.rules.merge(chooseFusionRules(name).value_or(std::set<std::string>()));
        for (const FusionRule& rule : fusionRules())
            if (rule.name == name || std::ranges::count(rule.needs, name) > 0)
                fusion.rules.erase(std::string(rule.name));
    });
}

void FusionsPanel::toggleMatch(int row, bool isOn) {
    const FusionMatch& match = *m_matches[row];
    edit(isOn ? "Fuse Match" : "Skip Match", [&](FusionOptions& fusion) {
        fusion.skipped.insert(match.id);
        if (!isOn)
            return;
        fusion.skipped.erase(match.id);
        fusion.rules.merge(chooseFusionRules(match.rule->name).value_or(std::set<std::string>()));
    });
}

void FusionsPanel::showAnalysis(bool /*isNewModel*/) {
    const Analysis& analysis = document().analysis();
    const Conversion& conversion = *analysis.conversion;
    Project project = conversion.project;
    m_packs->setChecked(project.fusion.packsForCuda);
    m_packs->setVisible(project.options.target == "cuda");
    m_parity->hide();
    m_raisesOpset->setChecked(project.fusion.raisesOpset);
    m_raisesOpset->setVisible(conversion.plan->target->kernels == nullptr);
    m_foldsBytes->setChecked(project.fusion.dequantized != FusionOptions().dequantized);
    m_foldsBytes->setVisible(std::ranges::any_of(analysis.sourcePlan()->model().nodes,
                                                 [](const Node& node) { return node.is("DequantizeLinear"); }));
    m_showsFused->setChecked(analysis.view.showsFused);
    m_showsFused->setEnabled(conversion.isRewritten());
    const SubjectPtr subject = analysis.sourcePlan()->subject;
    if (m_preview && m_preview->sourcePlan->subject != subject)
        m_preview.reset();
    showRules();

    project.fusion.rules = allFusionRules();
    const ConversionPtr known = project.fusion == conversion.project.fusion ? analysis.conversion : m_preview;
    const auto preview = [source = conversion.input(), project, known](const JobContext& job) {
        return convert(source, project, known.get(), job);
    };
    m_job.replace(preview, [this, subject](const Result<ConversionPtr>& planned) {
        if (document().analysis().sourcePlan()->subject != subject)
            return;
        m_preview = planned.value_or(nullptr);
        m_ruleTable->setPlaceholder(planned ? "" : sentence(planned.error().message));
        showRules();
    });
}

void FusionsPanel::showRules() {
    const FusionOptions chosen = document().analysis().conversion->project.fusion;
    m_rules.clear();
    std::vector<std::size_t> counts;
    for (const FusionRule& rule : fusionRules()) {
        if (!m_preview || !rule.isListed())
            continue;
        const FusionFindings& found = m_preview->result->findings;
        const auto count = std::ranges::count(found.matches, &rule, &FusionMatch::rule);
        if (count > 0 || std::ranges::count(found.nearMisses, &rule, &NearMiss::rule) > 0) {
            m_rules.push_back(&rule);
            counts.push_back(count);
        }
    }
    m_ruleTable->table().setRows(
        static_cast<int>(m_rules.size()), [rules = m_rules, counts, chosen](int row, int column, int role) -> QVariant {
            if (role == Qt::CheckStateRole && column == 0)
                return chosen.rules.contains(std::string(rules[row]->name)) ? Qt::Checked : Qt::Unchecked;
            if (role == TableModel::sortRole && column == 1)
                return static_cast<qulonglong>(counts[row]);
            if (role == Qt::ToolTipRole)
                return toQt(rules[row]->summary);
            return role == Qt::DisplayRole
                       ? toQt(column == 0 ? std::string(rules[row]->name) : formatCount(counts[row]))
                       : QVariant();
        });
    showFindings();
}

void FusionsPanel::showFindings() {
    const std::vector<int> rows = m_ruleTable->selectedRows();
    const FusionRule* rule = rows.empty() ? nullptr : m_rules[rows.front()];
    m_matches.clear();
    m_misses.clear();
    m_matchTable->setPlaceholder(m_preview ? "No matches." : "Looking…");
    m_effect->clear();
    if (m_preview) {
        for (const FusionMatch& match : m_preview->result->findings.matches)
            if (rule ? match.rule == rule
                     : match.rule->phase != FusionRule::Phase::CleanUp && match.state != FusionMatch::State::Absorbed)
                m_matches.push_back(&match);
        for (const NearMiss& miss : m_preview->result->findings.nearMisses)
            if (!rule || miss.rule == rule)
                m_misses.push_back(&miss);
        const std::string effect = describe(m_preview->effectOf(rule));
        const std::string whole =
            formatted("With all rules, {} become {}", countOf(m_preview->sourcePlan->model().nodes.size(), "node"),
                      formatCount(m_preview->plan->model().nodes.size()));
        m_effect->setText(
            toQt(formatted("{}{}{}. {}.", rule ? rule->summary : whole, effect.empty() ? "" : "; ", effect,
                           m_misses.size() == 1 ? "1 near miss" : formatCount(m_misses.size()) + " near misses")));
    }
    const std::set<std::string> chosen = document().analysis().conversion->project.fusion.rules;
    m_matchTable->table().setRows(
        static_cast<int>(m_matches.size()),
        [kept = m_preview, matches = m_matches, chosen](int row, int /*column*/, int role) -> QVariant {
            const FusionMatch& match = *matches[row];
            if (role == Qt::CheckStateRole)
                return match.state != FusionMatch::State::Skipped && chosen.contains(std::string(match.rule->name))
                           ? Qt::Checked
                           : Qt::Unchecked;
            if (role == Qt::ToolTipRole)
                return plainToolTip(toQt(match.id));
            const std::string_view id = std::string_view(match.id).substr(match.id.find(':') + 1);
            return role == Qt::DisplayRole
                       ? toQt(formatted("{}: {}", id.substr(0, id.rfind('/')), match.op.empty() ? "removed" : match.op))
                       : QVariant();
        });
    m_missTable->table().setRows(static_cast<int>(m_misses.size()),
                                 [kept = m_preview, misses = m_misses](int row, int column, int role) -> QVariant {
                                     const NearMiss& miss = *misses[row];
                                     const QString text =
                                         toQt(column == 0 ? kept->sourcePlan->model().nodes[miss.node].id
                                                          : formatted("{}: {}", miss.rule->name, miss.reason));
                                     if (role == Qt::ToolTipRole)
                                         return plainToolTip(text);
                                     return role == Qt::DisplayRole ? text : QVariant();
                                 });
    showChosenMatch();
}

const FusionMatch* FusionsPanel::chosenMatch() const {
    const std::vector<int> rows = m_matchTable->selectedRows();
    return rows.empty() ? nullptr : m_matches[rows.front()];
}

void FusionsPanel::showChosenMatch() {
    const FusionMatch* match = chosenMatch();
    m_comparison->setVisible(match != nullptr);
    if (!match)
        return;
    const Html html(palette());
    const QString before = listNodes(m_preview->sourcePlan->model(), match->nodes, html);
    const QString after =
        match->state == FusionMatch::State::Skipped
            ? escaped(match->op)
            : listNodes(m_preview->plan->model(), m_preview->result->fromSource.standingFor(match->nodes), html);
    m_comparison->setHtml("<table width='100%'><tr><td><b>Before</b><br>" + before + "</td><td><b>After</b><br>" +
                          after + "</td></tr></table>");
}

void FusionsPanel::reveal(const std::vector<NodeId>& sourceNodes) {
    const Analysis& analysis = document().analysis();
    document().selection().selectNodes(
        analysis.view.showsFused ? analysis.conversion->result->fromSource.standingFor(sourceNodes) : sourceNodes);
}

} // namespace halfscope::ui
