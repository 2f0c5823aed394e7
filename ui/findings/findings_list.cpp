#include "ui/findings/findings_list.h"

#include "ui/findings/finding_card.h"
#include "ui/findings/reveal.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/qt_text.h"
#include "ui/widgets/theme.h"

#include <QTimer>

namespace halfscope::ui {
namespace {

bool plansAlike(const Project& first, const Project& second) {
    return first.options == second.options && first.fusion == second.fusion;
}

/// Just looking at a huge model must stay light.
Trials trialsFor(const Stage& source) {
    constexpr std::size_t mostNodes = 10'000;
    return source.ranges->run || source.model->nodes.size() <= mostNodes ? Trials::Run : Trials::Skip;
}

QString titleOfEdit(Remedy::Kind kind, bool isOn) {
    switch (kind) {
    case Remedy::Kind::Rescale: return isOn ? "Rescale" : "Do Not Rescale";
    case Remedy::Kind::Fuse: return isOn ? "Fuse" : "Do Not Fuse";
    case Remedy::Kind::DropRules: return "Remove Rules";
    default: return isOn ? "Keep in float32" : "Release from float32";
    }
}

QString noteOn(const Survey& survey) {
    const std::optional<Profile>& run = survey.conversion->source->ranges->run;
    if (!run)
        return QString("Nothing has been measured yet. Check the model to see where its values grow too large.") +
               (survey.findings.empty() ? "" : " The graph alone shows this much:");
    if (run->hasRandomInputs)
        return "These values come from random inputs. Real ones often reach much higher.";
    return survey.findings.empty() ? "Nothing was found. Every value that was measured fits." : "";
}

} // namespace

FindingsList::FindingsList(Document& document, QWidget* parent)
    : QScrollArea(parent), m_document(document), m_note(makeNote("Looking…")), m_column(new QVBoxLayout) {
    setAccessibleName("Findings");
    setFrameShape(QFrame::NoFrame);
    setWidgetResizable(true);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_note->setAccessibleName("Note on the findings");
    m_note->setForegroundRole(QPalette::PlaceholderText);
    m_note->setFont(fontOf(TypeSize::Small));
    m_note->setContentsMargins(4, 0, 4, 0);
    m_column->setContentsMargins(gridStep, gridStep, gridStep, gridStep);
    m_column->setSpacing(gridStep);
    m_column->addWidget(m_note);
    m_column->addStretch();
    auto* page = new QWidget;
    page->setLayout(m_column);
    setWidget(page);

    connect(&document, &Document::analysisChanged, this, &FindingsList::refresh);
    connect(&document, &Document::projectChanged, this, [this] {
        if (m_survey && !plansAlike(m_survey->conversion->project, m_document.project()))
            markOutOfDate();
    });
    refresh();
}

bool FindingsList::isSettled() const {
    return m_document.isSettled() && !m_job.isRunning() && m_asked == m_document.analysis().conversion;
}

const std::vector<Finding>& FindingsList::findings() const {
    static const std::vector<Finding> nothing;
    return m_survey ? m_survey->findings : nothing;
}

void FindingsList::refresh() {
    if (!m_document.isLoaded())
        return;
    const Analysis& analysis = m_document.analysis();
    if (std::exchange(m_asked, analysis.conversion) == analysis.conversion)
        return;
    // A change of view makes a new conversion too, with nothing new in it.
    if (m_survey && m_survey->conversion->input() == m_asked->input() &&
        plansAlike(m_survey->conversion->project, m_asked->project)) {
        m_job.abandon();
        return showSurvey(m_survey);
    }
    markOutOfDate();
    m_job.replace(
        [conversion = m_asked, work = analysis.resultWork, previous = m_survey](const JobContext& job) {
            return survey(conversion, work->get().value_or(nullptr).get(), previous.get(),
                          trialsFor(*conversion->source), job);
        },
        [this](const Result<SurveyPtr>& made) { showSurvey(made); });
}

void FindingsList::markOutOfDate() {
    for (FindingCard* card : m_cards | std::views::values)
        card->markOutOfDate();
}

void FindingsList::showSurvey(const Result<SurveyPtr>& made) {
    m_survey = made.value_or(nullptr);
    m_note->setText(made ? noteOn(*m_survey) : sentence(made.error().message));
    m_note->setVisible(!m_note->text().isEmpty());

    // Cards are kept by key, and so are the focus and the scroll position.
    std::map<std::string, FindingCard*> earlier = std::exchange(m_cards, {});
    int row = 1;
    for (const Finding& finding : findings()) {
        const auto known = earlier.extract(finding.key);
        FindingCard* card = m_cards[finding.key] = known ? known.mapped() : makeCard(finding.key);
        m_column->removeWidget(card);
        m_column->insertWidget(row++, card);
        card->setFinding(finding);
        card->show();
    }
    QWidget* last = m_note;
    for (const Finding& finding : findings()) {
        FindingCard* card = m_cards[finding.key];
        setTabOrder(std::exchange(last, card), card);
        for (QAbstractButton* button : card->findChildren<QAbstractButton*>())
            setTabOrder(std::exchange(last, button), button);
    }
    for (FindingCard* card : earlier | std::views::values) {
        if (card->isAncestorOf(QApplication::focusWidget()) && !findings().empty())
            m_cards[findings().back().key]->setFocus();
        card->hide();
        card->deleteLater();
    }
    if (m_survey && !plansAlike(m_survey->conversion->project, m_document.project()))
        markOutOfDate();
    emit findingsChanged();
    if (m_stepsAsked != 0)
        step(std::exchange(m_stepsAsked, 0));
}

FindingCard* FindingsList::makeCard(const std::string& key) {
    auto* card = new FindingCard(widget());
    connect(card, &FindingCard::chosen, this, [this, key] {
        if (const Finding* finding = findingWith(key))
            choose(key, finding->origin);
    });
    connect(card, &FindingCard::nodeChosen, this, [this, key](NodeId node) { choose(key, node); });
    connect(card, &FindingCard::remedySwitched, this, [this, key](bool isOn) { switchRemedy(key, isOn); });
    connect(card, &FindingCard::previewRequested, this, &FindingsList::previewRequested);
    connect(card, &FindingCard::stepRequested, this, [this, key](int steps) {
        m_chosen = key;
        step(steps);
        m_cards[m_chosen]->setFocus();
    });
    return card;
}

const Finding* FindingsList::findingWith(const std::string& key) const {
    if (!m_survey || !m_document.isLoaded() ||
        m_survey->conversion->source->model != m_document.analysis().conversion->source->model)
        return nullptr;
    const auto found = std::ranges::find(findings(), key, &Finding::key);
    return found == findings().end() ? nullptr : &*found;
}

void FindingsList::choose(const std::string& key, NodeId node) {
    if (!findingWith(key))
        return;
    m_chosen = key;
    for (const auto& [each, card] : m_cards)
        card->setChosen(each == key);
    ensureWidgetVisible(m_cards[key], 0, gridStep);
    revealSourceNode(m_document, node);
}

void FindingsList::step(int steps) {
    if (!m_survey) {
        m_stepsAsked = steps;
        return;
    }
    const std::ptrdiff_t count = std::ssize(findings());
    if (count == 0)
        return;
    std::ptrdiff_t index = std::ranges::find(findings(), m_chosen, &Finding::key) - findings().begin();
    if (index == count && steps > 0)
        index = -1;
    const Finding& finding = findings()[(((index + steps) % count) + count) % count];
    choose(finding.key, finding.first == none<NodeId> ? finding.origin : finding.first);
}

void FindingsList::switchRemedy(const std::string& key, bool isOn) {
    const Finding* finding = findingWith(key);
    if (!finding || m_survey->conversion->source->model->fingerprint != m_document.project().fingerprint)
        return;
    const QString title = titleOfEdit(finding->remedy.kind, isOn);
    const Project changed = withRemedy(m_document.project(), *m_survey->conversion, *finding, isOn);
    if (plansAlike(changed, m_document.project()))
        m_cards[key]->setFinding(*finding); // Its switch has moved by itself.
    else if (changed.fusion != m_document.project().fusion)
        m_document.editFusions(title, changed.fusion);
    else
        m_document.editBlockList(title, changed.options.blockList);
}

} // namespace halfscope::ui
