#include "ui/document/pipeline_document.h"

#include "core/model/model_file.h"
#include "core/pipeline/saved_plans.h"
#include "core/pipeline/staged_folder.h"
#include "ui/document/run_commands.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {
namespace {

namespace fs = std::filesystem;

using Row = PipelineDocument::Row;

Result<std::vector<Row>> findRows(const fs::path& folder, const JobContext& job) {
    HS_ASSIGN(const Pipeline pipeline, Pipeline::open(folder));
    std::vector<Row> rows;
    for (const Member& member : pipeline.members) {
        HS_TRY(job.checkpoint());
        // One that cannot be read is listed too. Opening or checking it says why.
        const auto file = ModelFile::read(member.path);
        rows.push_back({.member = member, .weightBytes = file ? (*file)->store().totalBytes() : 0});
    }
    return rows;
}

bool holdsFor(const CheckResult& result, const Project& project) {
    return result.delivery != Delivery::Kind::Converted || result.isAbout(project);
}

} // namespace

PipelineDocument::PipelineDocument(fs::path folder) : m_folder(std::move(folder)) {
    connect(&m_run, &CliRun::progressed, this, &PipelineDocument::changed);
    connect(&m_run, &CliRun::failed, this, &PipelineDocument::failed);
    const auto onFound = [this](const Result<std::vector<Row>>& rows) {
        if (!rows)
            emit failed(sentence(rows.error().message));
        m_rows = rows.value_or(std::vector<Row>());
        for (Row& row : m_rows) {
            row.project = m_common;
            row.project.model = row.member.path;
        }
        emit changed();
    };
    m_loadJob.replace([root = m_folder](const JobContext& job) { return findRows(root, job); }, onFound);
}

Standing PipelineDocument::standing() const {
    if (!m_report)
        return notChecked(hintFor(m_folder, m_common.inputs));
    const Standing found = standingOf(*m_report, m_common.inputs);
    return currentResults().empty() ? outOfDate(found) : found;
}

Standing PipelineDocument::standingOfRow(std::size_t index) const {
    const Row& row = m_rows[index];
    if (!row.result)
        return notChecked({});
    return holdsFor(*row.result, row.project) ? standingOf(*row.result) : outOfDate(standingOf(*row.result));
}

std::map<std::string, CheckResultPtr> PipelineDocument::currentResults() const {
    if (!m_report)
        return {};
    for (const Row& row : m_rows) {
        const auto result = m_report->models.find(row.member.name);
        if (result == m_report->models.end() || !holdsFor(*result->second, row.project))
            return {};
    }
    return m_report->models;
}

void PipelineDocument::changeAll(const QString& title, const ProjectEdit& edit) {
    edit(m_common);
    for (Row& row : m_rows) {
        if (row.document)
            row.document->change(title, edit);
        else
            edit(row.project);
    }
    emit changed();
}

void PipelineDocument::forgetStaleResults() {
    const auto isStale = [](const CheckResultPtr& result) { return result && result->files.hasChanged(); };
    if (m_report && !m_report->models.empty() && isStale(m_report->models.begin()->second))
        m_report.reset();
    for (Row& row : m_rows)
        if (isStale(row.result))
            row.result = nullptr;
    emit changed();
}

void PipelineDocument::link(std::size_t index, Document& document) {
    forgetStaleResults();
    Row& row = m_rows[index];
    row.document = &document;
    if (row.result && row.result->delivery == Delivery::Kind::Converted)
        document.addResult(row.result);
    connect(&document, &Document::projectChanged, this, [this, &row] { follow(row); });
    connect(&document.loader(), &SourceLoader::changedOnDisk, this, &PipelineDocument::forgetStaleResults);
}

void PipelineDocument::follow(Row& row) {
    const Project own = row.document->project();
    const bool isCommonChanged = own.inputs != row.project.inputs || own.errorLimit != row.project.errorLimit;
    row.project = own;
    if (const CheckResultPtr result = row.document->currentResult())
        row.result = result;
    // One run judges all the models, so they share these two.
    if (isCommonChanged && (own.inputs != m_common.inputs || own.errorLimit != m_common.errorLimit)) {
        changeAll("Change Inputs or Limit", [&](Project& project) {
            project.inputs = own.inputs;
            project.errorLimit = own.errorLimit;
        });
    }
    emit changed();
}

Result<QStringList> PipelineDocument::saveProjects(const ScratchFolder& folder) const {
    for (const Row& row : m_rows) {
        const fs::path file = projectPathOf(folder / "chosen", row.member.name);
        Project project = row.document ? projectToCheck(*row.document) : row.project;
        // One of random inputs gives way to real ones, and one that has lost its verdict may be of other weights.
        if (!row.document && (!row.result || row.result->project.inputs.isRandom()))
            project.profile.clear();
        project.inputs = m_common.inputs;
        project.errorLimit = m_common.errorLimit;
        HS_TRY(makeParentsOf(file));
        HS_TRY(saveProject(project, file));
    }
    return QStringList{"auto", pathToQt(m_folder), "--projects=" + pathToQt(folder / "chosen")};
}

void PipelineDocument::check(const fs::path& output, bool force) {
    const auto prepare = [&](const ScratchFolder& folder) -> Result<QStringList> {
        HS_ASSIGN(QStringList arguments, saveProjects(folder));
        if (!output.empty())
            arguments << "--output=" + pathToQt(output);
        if (force)
            arguments << "--force";
        return arguments + checkFlags(folder);
    };
    const auto read = [this, output, basis = CheckBasis({m_folder}, m_common.inputs),
                       atStart = m_rows](const std::string& json, const ScratchFolder& folder) -> Result<> {
        if (json.empty())
            return {};
        HS_ASSIGN(const CheckReport report, readCheckReport(json, folder, basis));
        adopt(report, atStart);
        if (!output.empty())
            emit exportEnded(output, report.isWritten);
        return {};
    };
    if (!m_rows.empty())
        m_run.start(prepare, read);
}

void PipelineDocument::adopt(const CheckReport& report, const std::vector<Row>& atStart) {
    m_report = report;
    for (std::size_t index = 0; index < m_rows.size(); ++index) {
        Row& row = m_rows[index];
        const auto found = report.models.find(row.member.name);
        row.result = found == report.models.end() ? nullptr : found->second;
        if (!row.result || row.result->delivery != Delivery::Kind::Converted)
            continue;
        if (row.document)
            row.document->adoptCheck(row.result, atStart[index].project);
        else if (row.project == atStart[index].project)
            row.project = row.result->appliedTo(row.project);
    }
    emit changed();
}

} // namespace halfscope::ui
