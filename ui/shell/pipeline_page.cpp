#include "ui/shell/pipeline_page.h"

#include "core/base/brief_text.h"
#include "core/base/text.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/qt_text.h"
#include "ui/widgets/theme.h"

#include <QFileDialog>
#include <QGuiApplication>
#include <QHeaderView>
#include <QPainter>

namespace halfscope::ui {
namespace {

enum Column : std::uint8_t { NameColumn, WeightsColumn, ExportedColumn, VerdictColumn };

struct ShownRow {
    QStringList texts;
    Standing::State state = Standing::State::NotChecked;
};

/// A run names the model that it is working on at the start of each stage.
std::optional<QString> stageOf(const std::string& member, const std::optional<Progress>& progress) {
    if (!progress || !(progress->stage.starts_with(member + " (") || progress->stage.starts_with(member + ": ")))
        return {};
    return toQt(progress->stage.substr(progress->stage.find(": ", member.size()) + 2));
}

ShownRow showRow(PipelineDocument& pipeline, std::size_t index) {
    const PipelineDocument::Row& row = pipeline.rows()[index];
    Standing standing = pipeline.standingOfRow(index);
    if (const std::optional<QString> stage = stageOf(row.member.name, pipeline.run().progress()))
        standing = {.state = Standing::State::OutOfDate, .headline = "Working…", .detail = *stage};
    const bool hasSize = row.result && row.result->bytes > 0 && standing.state != Standing::State::OutOfDate;
    return {.texts = {toQt(row.member.name), toQt(formatBytes(row.weightBytes)),
                      hasSize ? toQt(formatBytes(row.result->bytes)) : "",
                      (standing.headline + ' ' + toQt(asTrail(standing.brokenNode))).trimmed(),
                      standing.state == Standing::State::Works ? toQt(row.result->figure) : standing.detail},
            .state = standing.state};
}

QPixmap markOf(Standing::State state) {
    const double ratio = qGuiApp->devicePixelRatio();
    QPixmap mark((QSizeF(18, 18) * ratio).toSize());
    mark.setDevicePixelRatio(ratio);
    mark.fill(Qt::transparent);
    QPainter painter(&mark);
    paintSymbol(painter, symbolOf(state), QRectF(0, 0, 18, 18), colorOf(state, QGuiApplication::palette()));
    return mark;
}

QVariant cellOf(const ShownRow& row, int column, int role) {
    switch (role) {
    case Qt::DisplayRole: return row.texts[column];
    case Qt::ToolTipRole: return plainToolTip(row.texts[column]);
    case Qt::SizeHintRole: return QSize(0, 5 * gridStep);
    case Qt::FontRole: return column == NameColumn ? fontOf(TypeSize::Body, QFont::DemiBold) : QVariant();
    case Qt::DecorationRole: return column == VerdictColumn ? markOf(row.state) : QVariant();
    case Qt::ForegroundRole:
        return column == VerdictColumn ? colorOf(row.state, QGuiApplication::palette()) : QVariant();
    default: return {};
    }
}

} // namespace

PipelinePage::PipelinePage(const std::filesystem::path& folder) : Page(folder, " All"), m_pipeline(folder) {
    m_table->setFrameShape(QFrame::NoFrame);
    m_table->setSortingEnabled(false);
    m_table->setSelectionMode(QAbstractItemView::SingleSelection);
    m_table->header()->resizeSection(NameColumn, 30 * gridStep);
    m_table->header()->resizeSection(VerdictColumn, 34 * gridStep);
    for (const Column column : {WeightsColumn, ExportedColumn})
        m_table->holdNumbers(column, "    888.8 MB");
    QWidget* body =
        makeColumn({m_table, makeHint("Double-click a model, or press Enter, to see its graph and to change "
                                      "its plan. Check All and Export All take your changes along.")},
                   0);
    body->setBackgroundRole(QPalette::Base);
    body->setAutoFillBackground(true);
    body->layout()->setContentsMargins(2 * gridStep, gridStep, 2 * gridStep, gridStep);
    layout()->addWidget(body);
    setFocusProxy(m_table);

    const auto check = [this] {
        forgetLastAttempt();
        m_pipeline.check();
    };
    verdictBar().menu().addAction("Check Again", this, check);
    connect(&verdictBar(), &VerdictBar::checkRequested, this, check);
    connect(&verdictBar(), &VerdictBar::exportRequested, this, &PipelinePage::startExport);
    connect(&verdictBar(), &VerdictBar::cancelRequested, &m_pipeline.run(), &CliRun::cancel);
    connect(m_table, &QTreeView::activated, this, [this](const QModelIndex& row) { emit memberRequested(row.row()); });
    connect(&m_pipeline, &PipelineDocument::changed, this, &PipelinePage::refresh);
    connect(&m_pipeline, &PipelineDocument::failed, this,
            [this](const QString& message) { report(NoticeStack::Tone::Error, message); });
    // Later, so that no question is asked while the run is still ending.
    connect(&m_pipeline, &PipelineDocument::exportEnded, this, &PipelinePage::endExport, Qt::QueuedConnection);
    refresh();
}

QString PipelinePage::title() const {
    return pathToQt(m_pipeline.folder().filename());
}

std::vector<std::pair<QString, CheckResultPtr>> PipelinePage::results() const {
    std::vector<std::pair<QString, CheckResultPtr>> found;
    for (const auto& [name, result] : m_pipeline.currentResults())
        found.emplace_back(toQt(name), result);
    return found;
}

void PipelinePage::change(const QString& title, const ProjectEdit& edit) {
    forgetLastAttempt();
    m_pipeline.changeAll(title, edit);
}

void PipelinePage::refresh() {
    std::vector<ShownRow> rows;
    std::uint64_t bytes = 0;
    for (const PipelineDocument::Row& row : m_pipeline.rows()) {
        rows.push_back(showRow(m_pipeline, rows.size()));
        bytes += row.weightBytes;
    }
    m_table->table().setRows(static_cast<int>(rows.size()),
                             [rows](int row, int column, int role) { return cellOf(rows[row], column, role); });
    choiceBar().showSubject(title(), toQt(formatted("{} · {}", countOf(rows.size(), "model"), formatBytes(bytes))));
    showJob(m_pipeline.common(), m_pipeline.standing(), m_pipeline.run().progress(), m_pipeline.run());
}

bool PipelinePage::confirmFailed() {
    return confirmRisk(this, "Export All",
                       "The pipeline has failed its check. " + m_pipeline.standing().detail +
                           "\n\nExport it all the same?",
                       "Export Anyway");
}

void PipelinePage::startExport() {
    const QString suggestion = pathToQt(m_pipeline.folder()) + '-' + toQt(keyOf(m_pipeline.common().options.format));
    const QString output = QFileDialog::getSaveFileName(this, "Name the Folder to Write", suggestion, {}, nullptr,
                                                        QFileDialog::DontConfirmOverwrite);
    const bool replaces = !output.isEmpty() && QFileInfo::exists(output);
    if (replaces && !confirm(this, "Export All", output + " exists. If it is an earlier export, replace it?"))
        return;
    m_pipeline.forgetStaleResults();
    const bool hasFailed = m_pipeline.standing().state == Standing::State::Breaks;
    if (output.isEmpty() || (hasFailed && !confirmFailed()))
        return;
    forgetLastAttempt();
    m_pipeline.check(toPath(output), hasFailed);
}

void PipelinePage::endExport(const std::filesystem::path& output, bool isWritten) {
    const Standing standing = m_pipeline.standing();
    if (!isWritten && confirmFailed())
        m_pipeline.check(output, true);
    else if (isWritten && standing.state == Standing::State::Works)
        report(NoticeStack::Tone::Success, "Wrote " + pathToQt(output));
    else if (isWritten)
        report(NoticeStack::Tone::Warning, "Wrote " + pathToQt(output) + ", which is not proven. " + standing.detail);
}

} // namespace halfscope::ui
