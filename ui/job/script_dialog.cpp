#include "ui/job/script_dialog.h"

#include "core/interchange/scripts.h"
#include "core/load/load_model.h"
#include "ui/document/storage.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/qt_text.h"

#include <QClipboard>
#include <QFontDatabase>
#include <QGuiApplication>

namespace halfscope::ui {
namespace {

struct ScriptKind {
    ScriptFormat format;
    const char* title;
    const char* suffix;
};

constexpr std::array<ScriptKind, 6> scriptKinds{{
    {.format = ScriptFormat::Ort, .title = "Script for ONNX Runtime's converter", .suffix = "py"},
    {.format = ScriptFormat::Occ, .title = "Script for onnxconverter-common", .suffix = "py"},
    {.format = ScriptFormat::AutoCast, .title = "Command for AutoCast", .suffix = "sh"},
    {.format = ScriptFormat::Command, .title = "Command for halfscope-cli", .suffix = "sh"},
    {.format = ScriptFormat::OwnList, .title = "Block list for Halfscope", .suffix = "json"},
    {.format = ScriptFormat::Text, .title = "Names of the float32 nodes", .suffix = "txt"},
}};

Result<ConversionPtr> convertWithWeights(const Source& known, const Project& project, const JobContext& job) {
    const Model& model = *known.subject->model;
    const auto ranges = std::make_shared<RangeTable>(*known.ranges);
    if (requireComplete(model))
        HS_TRY(scanWeights(model, *ranges, job));
    return convert({known.subject, ranges}, project, nullptr, job);
}

} // namespace

ScriptDialog::ScriptDialog(QWidget* parent, const Document& document)
    : QDialog(parent), m_document(document),
      m_copy(makeButton("Copy", this,
                        [this] {
                            QGuiApplication::clipboard()->setText(m_preview->toPlainText());
                            m_status->setText("Copied.");
                        })),
      m_save(makeButton("Save…", this, [this] { save(); })) {
    setWindowTitle("Script or List");
    resize(800, 500);
    for (const ScriptKind& kind : scriptKinds)
        m_format->addItem(kind.title);
    connect(m_format, &QComboBox::currentIndexChanged, this, &ScriptDialog::showScript);
    m_preview->setAccessibleName("Preview");
    m_preview->setReadOnly(true);
    m_preview->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_preview->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_preview->setPlaceholderText("Measuring the weights…");
    m_copy->setDefault(true);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_format);
    layout->addWidget(m_preview, 1);
    layout->addLayout(makeRow({m_status, m_save, m_copy}));
    showScript();

    const auto work = [known = document.source(), project = document.project()](const JobContext& job) {
        return convertWithWeights(known, project, job);
    };
    m_job.replace(work, [this](const Result<ConversionPtr>& conversion) {
        m_conversion = conversion.value_or(nullptr);
        if (!conversion)
            m_preview->setPlaceholderText(sentence(conversion.error().message));
        showScript();
    });
}

void ScriptDialog::showScript() {
    for (QPushButton* button : {m_copy, m_save})
        button->setEnabled(false);
    if (!m_conversion)
        return;
    const ScriptFormat format = scriptKinds.at(m_format->currentIndex()).format;
    const Result<std::string> text = makeScript(*m_conversion, format);
    m_preview->setPlaceholderText(text ? "No node stays float32." : sentence(text.error().message));
    m_preview->setPlainText(toQt(text.value_or("")));
    const bool leavesOutRewrites = m_conversion->isRewritten() && format != ScriptFormat::Command;
    m_status->setText(
        leavesOutRewrites ? "This is for the model without fusions and rescaling, which no check has tried." : "");
    for (QPushButton* button : {m_copy, m_save})
        button->setEnabled(text.has_value());
}

void ScriptDialog::save() {
    const ScriptKind& kind = scriptKinds.at(m_format->currentIndex());
    const std::filesystem::path path =
        askWhereToSave(this, "Save", suggestedPath(m_document, QString("_fp16.") + kind.suffix),
                       {QString("%1 (*.%2)").arg(kind.title, kind.suffix)})
            .path;
    if (path.empty())
        return;
    const Result<> saved = saveScript(*m_conversion, kind.format, path);
    m_status->setText(saved ? "Wrote " + pathToQt(path) : sentence(saved.error().message));
}

} // namespace halfscope::ui
