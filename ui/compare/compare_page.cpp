#include "ui/compare/compare_page.h"

#include "core/base/paths.h"
#include "core/base/text.h"
#include "ui/compare/difference_list.h"
#include "ui/compare/view_link.h"
#include "ui/graph/graph_canvas.h"
#include "ui/graph/minimap.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/notices.h"
#include "ui/widgets/qt_text.h"
#include "ui/widgets/theme.h"

#include <QCheckBox>
#include <QLabel>
#include <QPushButton>
#include <QShortcut>
#include <QSplitter>
#include <QVBoxLayout>

namespace halfscope::ui {
namespace {

namespace fs = std::filesystem;

/// A project that changes nothing, so that a model is drawn as it is. The profile gives its edges their sizes.
Project asItIs(const fs::path& model, const fs::path& profile = {}) {
    return {.model = model, .profile = profile, .options = {.format = Format::Fp32}};
}

QLabel* makeLine(const QString& name, const QString& text = {}) {
    QLabel* line = makeNote(text);
    line->setAccessibleName(name);
    line->setWordWrap(false);
    return line;
}

} // namespace

ComparePage::ComparePage(const fs::path& left, const fs::path& right, const std::shared_ptr<LayoutService>& layouts,
                         const InputChoice& inputs)
    : ComparePage(Project{.model = absolutePath(left), .inputs = inputs}, absolutePath(right), layouts) {}

ComparePage::ComparePage(const Project& project, const std::shared_ptr<LayoutService>& layouts)
    : ComparePage(project, fs::path(), layouts) {}

ComparePage::ComparePage(Project project, fs::path right, const std::shared_ptr<LayoutService>& layouts)
    : m_project(std::move(project)), m_right(std::move(right)), m_body(new QSplitter(Qt::Vertical)),
      m_summary(makeNote("Reading the models…")), m_remark(makeNote()), m_progress(new ProgressRow),
      m_notices(new NoticeStack), m_list(new DifferenceList) {
    auto* sides = new QSplitter;
    sides->setChildrenCollapsible(false);
    for (const std::size_t side : {0U, 1U}) {
        sides->addWidget(makeSide(side, layouts));
        connectSide(side);
    }
    sides->setSizes({1000, 1000});
    m_link = new ViewLink(*m_views[0], *m_views[1], m_body);
    m_body->addWidget(sides);
    m_body->addWidget(m_list);
    m_body->setSizes({7300, 2700});
    m_body->setCollapsible(0, false);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(makeBar());
    layout->addWidget(m_notices);
    layout->addWidget(m_body, 1);
    setFocusProxy(m_views[0]);

    connect(m_list, &DifferenceList::chosen, this, &ComparePage::reveal);
    for (const bool isForward : {true, false})
        new QShortcut(
            QKeySequence(isForward ? "N" : "Shift+N"), m_body, [this, isForward] { m_list->step(isForward); },
            Qt::WidgetWithChildrenShortcut);
    connectRun();
    showProgress();

    m_documents[0].open(asItIs(m_project.model, m_project.profile));
    m_documents[1].open(isPlanned() ? m_project : asItIs(m_right));
    m_documents[1].analyser().setShowsFused(isPlanned());
}

ComparePage::~ComparePage() {
    // Qt would delete the views only after the documents that they refer to.
    for (Document& document : m_documents)
        document.blockSignals(true);
    delete m_link;
    delete m_body;
}

QLayout* ComparePage::makeBar() {
    m_summary->setAccessibleName("Summary of the differences");
    m_summary->setFont(fontOf(TypeSize::Body, QFont::DemiBold));
    m_remark->setAccessibleName("Remark on the comparison");
    m_remark->hide();
    auto* linked = new QCheckBox("&Link the views");
    linked->setAccessibleName("Link the views");
    linked->setToolTip("Each side follows the other as you move, zoom and open groups");
    linked->setChecked(true);
    connect(linked, &QCheckBox::toggled, m_link, &ViewLink::setLinked);
    m_findButton = makeButton("Find Where Values &Part", this, [this] { findParting(); });
    m_findButton->setAccessibleName("Find Where Values Part");

    QHBoxLayout* row = makeRow({m_summary, linked, m_findButton});
    row->setSpacing(2 * gridStep);
    auto* bar = new QVBoxLayout;
    bar->setContentsMargins(gridStep, gridStep, gridStep, gridStep);
    bar->setSpacing(gridStep / 2);
    bar->addLayout(row);
    bar->addWidget(m_remark);
    bar->addWidget(m_progress);
    return bar;
}

QWidget* ComparePage::makeSide(std::size_t side, const std::shared_ptr<LayoutService>& layouts) {
    const QString place = side == 0 ? "Left" : "Right";
    auto* canvas = new GraphCanvas(m_documents[side], layouts);
    canvas->minimap().setWanted(false); // Half a window has no room for it.
    m_views[side] = &canvas->view();
    m_views[side]->setAccessibleName(place + " graph");
    m_views[side]->setMarks(Marks());

    QLabel* name =
        makeLine(place + " model", fontMetrics().elidedText(nameOfSide(side), Qt::ElideMiddle, 44 * gridStep));
    name->setFont(fontOf(TypeSize::Body, QFont::DemiBold));
    name->setToolTip(plainToolTip(pathToQt(side == 0 || isPlanned() ? m_project.model : m_right)));
    m_selectionNotes[side] = makeLine(place + " selection");
    m_selectionNotes[side]->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* header = new QHBoxLayout;
    header->setContentsMargins(gridStep, 0, gridStep, 0);
    header->setSpacing(2 * gridStep);
    header->addStrut(rowHeight);
    header->addWidget(name);
    header->addWidget(m_selectionNotes[side], 1);
    QWidget* column = makeColumn({header, canvas}, 1);
    column->layout()->setSpacing(0);
    return column;
}

void ComparePage::connectSide(std::size_t side) {
    Document& document = m_documents[side];
    const auto showError = [this](const QString& message) {
        m_notices->post(NoticeStack::Topic::LastAttempt, NoticeStack::Tone::Error, message);
    };
    connect(&document, &Document::failed, this, showError);
    connect(&document, &Document::loadFailed, this, showError);
    connect(&document, &Document::loadFailed, this, [this] { m_summary->setText("The models cannot be compared"); });
    connect(&document, &Document::analysisChanged, this, [this] {
        adoptChoices();
        compare();
    });
    connect(&document.selection(), &Selection::changed, this, [this, side] { showSelection(side); });
}

void ComparePage::connectRun() {
    connect(m_progress, &ProgressRow::cancelRequested, this, [this] {
        m_run.cancel();
        m_job.cancel();
    });
    connect(&m_run, &CliRun::progressed, this, &ComparePage::showProgress);
    connect(&m_run, &CliRun::failed, this, [this](const QString& message) {
        m_notices->post(NoticeStack::Topic::LastAttempt, NoticeStack::Tone::Error, message);
    });
    connect(&m_run, &PartingRun::succeeded, this, [this](const Parting& parting) {
        m_parting = parting;
        showComparison();
        if (parting.node != none<NodeId>)
            m_list->chooseFirst();
    });
}

void ComparePage::setProject(const Project& project) {
    Project wanted = m_project;
    wanted.inputs = project.inputs;
    if (isPlanned())
        wanted = project;
    const Project before = std::exchange(m_project, wanted);
    const bool isOtherModel =
        before.model != wanted.model || (!before.fingerprint.empty() && before.fingerprint != wanted.fingerprint);
    if (!isOtherModel && before.profile == wanted.profile && before.options == wanted.options &&
        before.fusion == wanted.fusion && before.inputs == wanted.inputs)
        return;

    m_run.abandon();
    m_parting.reset();
    m_notices->clear(NoticeStack::Topic::LastAttempt);
    showComparison();
    if (isOtherModel || before.profile != wanted.profile) {
        m_documents[0].open(asItIs(wanted.model, wanted.profile));
        m_documents[1].open(wanted);
    } else if (isPlanned()) {
        m_hasNewChoices = true;
        adoptChoices();
    }
}

void ComparePage::adoptChoices() {
    Document& planned = m_documents[1];
    if (!planned.isLoaded() || planned.loader().isReadingModel() || !std::exchange(m_hasNewChoices, false))
        return;
    planned.editFusions({}, m_project.fusion);
    planned.edit({}, m_project.options);
    planned.undoStack().clear();
}

void ComparePage::compare() {
    if (!m_documents[0].isLoaded() || !m_documents[1].isLoaded() || (!isPlanned() && isCurrent()))
        return;
    const auto work = [left = m_documents[0].analysis(), right = m_documents[1].analysis(), isPlanned = isPlanned()](
                          const JobContext& job) { return makeComparison(left, right, isPlanned, job); };
    const auto onDone = [this](const Result<ComparisonPtr>& made) {
        m_jobProgress.reset();
        if (made) {
            m_comparison = *made;
            m_link->setComparison(m_comparison);
            showComparison();
        } else {
            m_summary->setText(made.error().isCancellation() ? "The comparison was cancelled"
                                                             : sentence(made.error().message));
        }
        showProgress();
    };
    // A plan is compared too fast for a progress bar to do more than flicker.
    m_job.replace(work, onDone, [this](const Progress& progress) {
        if (!isPlanned())
            m_jobProgress = progress;
        showProgress();
    });
    if (!m_comparison)
        m_summary->setText("Comparing…");
}

bool ComparePage::isCurrent() const {
    return m_comparison && m_comparison->outlines[0] == m_documents[0].analysis().outline &&
           m_comparison->outlines[1] == m_documents[1].analysis().outline;
}

void ComparePage::showComparison() {
    if (!isCurrent())
        return;
    const Parting* parting = m_parting ? &*m_parting : nullptr;
    m_summary->setText(toQt(summarize(*m_comparison->difference)));
    QStringList remarks;
    if (parting)
        remarks << toQt(parting->summary)
                << (m_project.inputs.isRandom() ? "The inputs were random, so real ones may show more."
                                                : toQt(formatted("Both ran on {}.", m_project.inputs.describe())));
    for (const std::string& part : m_comparison->difference->notCompared)
        remarks << sentence("not compared: " + part);
    m_remark->setText(remarks.join(' '));
    m_remark->setVisible(!remarks.isEmpty());
    m_list->setComparison(*m_comparison, parting);
    for (const std::size_t side : {0U, 1U}) {
        m_views[side]->setMarks(m_comparison->marksOf(side, parting));
        showSelection(side);
    }
}

void ComparePage::showSelection(std::size_t side) {
    const NodeId node = m_documents[side].selection().onlyNode();
    QString text;
    if (isCurrent() && node != none<NodeId>)
        text = toQt(formatted("{}: {}", printable(m_documents[side].model().nodes[node].op),
                              m_comparison->describe(side, node)));
    QLabel& note = *m_selectionNotes[side];
    note.setText(note.fontMetrics().elidedText(text, Qt::ElideRight, note.width()));
    note.setToolTip(text.isEmpty() ? text : plainToolTip(text));
}

void ComparePage::showProgress() {
    m_progress->setProgress(m_run.progress() ? m_run.progress() : m_jobProgress);
    m_findButton->setEnabled(m_comparison && !m_run.progress());
    m_findButton->setToolTip(m_project.inputs.isRandom() ? "Runs both models on random inputs"
                                                         : toQt("Runs both models on " + m_project.inputs.describe()));
}

void ComparePage::reveal(const ChangeGroup& group) {
    if (!isCurrent())
        return;
    if (group.endOfFirst != none<ValueId>)
        m_documents[0].selection().selectValue(group.endOfFirst);
    else if (group.endOfSecond != none<ValueId>)
        m_documents[1].selection().selectValue(group.endOfSecond);
    else if (!group.inFirst.empty())
        m_documents[0].selection().selectNodes(group.inFirst);
    else if (!group.inSecond.empty())
        m_documents[1].selection().selectNodes(group.inSecond);
}

void ComparePage::findParting() {
    if (!m_comparison)
        return;
    m_notices->clear(NoticeStack::Topic::LastAttempt);
    Project project = m_project;
    project.fingerprint = m_comparison->difference->first->fingerprint;
    m_run.start(m_comparison->difference->first, project, m_right);
}

QString ComparePage::nameOfSide(std::size_t side) const {
    if (side == 1 && isPlanned())
        return "As it would be exported";
    const fs::path& path = side == 0 ? m_project.model : m_right;
    const bool needsFolder = path.stem() == "model" || m_project.model.filename() == m_right.filename();
    return pathToQt(needsFolder ? path.parent_path().filename() / path.filename() : path.filename());
}

QString ComparePage::title() const {
    return nameOfSide(0) + " ↔ " + (isPlanned() ? "export" : nameOfSide(1));
}

bool ComparePage::isSettled() const {
    const auto isSideSettled = [](const GraphView* view) {
        return view->document().isLoaded() ? view->isSettled() : view->document().isSettled();
    };
    return std::ranges::all_of(m_views, isSideSettled) && !m_job.isRunning() && !m_run.progress();
}

} // namespace halfscope::ui
