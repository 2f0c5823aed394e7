#include "ui/panels/profile_panel.h"

#include "core/base/text.h"
#include "ui/document/storage.h"
#include "ui/widgets/qt_text.h"

#include <QFileDialog>
#include <QLineEdit>
#include <QScrollArea>
#include <QSettings>

namespace halfscope::ui {
namespace {

constexpr int largestSize = 1'000'000;

void addRow(QFormLayout& form, const QString& name, QWidget* field) {
    QLabel* label = makeNote(name);
    label->setWordWrap(false);
    label->setMinimumWidth(0);
    label->setMaximumWidth(140);
    label->setToolTip(plainToolTip(name));
    form.addRow(label, field);
}

void addNumberRow(QFormLayout& form, const QString& name, int least, std::int64_t value,
                  const std::function<void(int)>& onChange) {
    auto* box = new QSpinBox;
    box->setAccessibleName(name);
    box->setRange(least, largestSize);
    box->setValue(static_cast<int>(value));
    QObject::connect(box, &QSpinBox::valueChanged, box, onChange);
    addRow(form, name, box);
}

QString describeResult(const Analysis& analysis, const QString& deviceReason) {
    if (!analysis.ranges->run)
        return "A profile runs the float32 model and measures every tensor. Until then, it is unknown what overflows.";
    const std::uint32_t atRisk = (*analysis.facts)[rootItem].atRisk;
    const Profile& run = *analysis.ranges->run;
    return toQt(formatted(
        "Ran {}.{}{}\n\n{}", describeRun(run),
        deviceReason.isEmpty() || deviceReason == "as asked"
            ? ""
            : formatted(" Why {}: {}.", run.device, deviceReason.toStdString()),
        run.neverRan.empty() ? "" : formatted(" {} never ran.", countOf(run.neverRan.size(), "node")),
        atRisk == 0 ? "No node is at risk. Go on to Export."
                    : formatted("{} at risk. Press N to visit each, see them under Block list, or go on to Export.",
                                countOf(atRisk, "node"))));
}

} // namespace

ProfilePanel::ProfilePanel()
    : Panel("Profile", "Open a model, then run it here to find what overflows."),
      m_runButton(makeButton("Run Profile", this, [this] { run(); })),
      m_saveButton(makeButton("Save…", this, [this] { emit saveRequested(); })) {
    auto* pages = new QStackedWidget;
    pages->addWidget(makeRandomPage());
    pages->addWidget(makeFilesPage());
    pages->setMaximumHeight(380);
    m_usesRandom->setChecked(true);
    connect(m_usesFiles, &QRadioButton::toggled, this, [this, pages](bool usesFiles) {
        pages->setCurrentIndex(usesFiles ? 1 : 0);
        if (document())
            document()->profileRun().request().kind = usesFiles ? InputChoice::Kind::Files : InputChoice::Kind::Random;
        showRun();
    });
    connect(m_progress, &ProgressRow::cancelRequested, this, [this] { document()->profileRun().cancel(); });

    QHBoxLayout* sources = makeRow({m_usesRandom, m_usesFiles});
    sources->setStretch(1, 1);
    content().addLayout(sources);
    content().addWidget(pages, 1);
    content().addLayout(makeRuntimeRow());
    content().addLayout(
        makeRow({m_runButton, makeButton("Load…", this, [this] { emit loadRequested(); }), m_saveButton}));
    content().addWidget(m_progress);
    content().addWidget(m_status);
    content().addStretch();
}

QHBoxLayout* ProfilePanel::makeRuntimeRow() {
    QComboBox* device =
        makeChoice("Device", {"auto", "cpu", "cuda", "cuda:1", "cuda:2", "cuda:3", "webgpu", "webgpu:1"});
    device->setCurrentText(QSettings().value(deviceSetting).toString());
    connect(device, &QComboBox::currentTextChanged, this,
            [](const QString& name) { QSettings().setValue(deviceSetting, name); });
    auto* runtime = new QLineEdit(QSettings().value(runtimeSetting).toString());
    runtime->setAccessibleName("ONNX Runtime to use");
    runtime->setPlaceholderText("Runtime: automatic");
    runtime->setToolTip("Your own ONNX Runtime: its library, or a folder that holds it.");
    connect(runtime, &QLineEdit::textChanged, this,
            [](const QString& path) { QSettings().setValue(runtimeSetting, path.trimmed()); });
    return makeRow({runtime, new QLabel("on"), device});
}

void ProfilePanel::addDistributionRow(ValueId input) {
    const std::string id = document()->model().values[input].id;
    const auto& chosen = document()->profileRun().request().random.distributions;
    auto* field = new QLineEdit(chosen.contains(id) ? toQt(chosen.at(id).text()) : "");
    field->setAccessibleName("Distribution of " + toQt(id));
    field->setPlaceholderText(toQt(usualDistribution(document()->model(), input).text()));
    field->setToolTip("normal(MEAN, DEVIATION), uniform(LOW, HIGH), integers(LOW, HIGH) or constant(X)");
    connect(field, &QLineEdit::editingFinished, this, [this, field, id] {
        if (!document())
            return;
        auto& distributions = document()->profileRun().request().random.distributions;
        const Result<Distribution> parsed = Distribution::parse(field->text().toStdString());
        distributions.erase(id);
        if (parsed)
            distributions[id] = *parsed;
        else if (!field->text().trimmed().isEmpty())
            emit document() -> warned(sentence(parsed.error().message));
        field->setText(parsed ? toQt(parsed->text()) : "");
    });
    addRow(*m_form, toQt(id), field);
}

QWidget* ProfilePanel::makeFilesPage() {
    m_files->setAccessibleName("Input files");
    m_files->setTextElideMode(Qt::ElideLeft);
    m_files->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    const auto addFiles = [this] {
        addInputs(QFileDialog::getOpenFileNames(this, "Add Inputs", {}, "Samples (*.npz *.npy *.pb *.json)"));
    };
    const auto addFolder = [this] { addInputs({QFileDialog::getExistingDirectory(this, "Add a Folder of Inputs")}); };
    const auto clear = [this] {
        document()->profileRun().request().files.clear();
        showRequest();
    };
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->addWidget(
        makeNote("Drop .npz files, test_data_set folders, Polygraphy JSON, or what capture_inputs.py recorded."));
    layout->addWidget(m_files);
    layout->addLayout(makeRow({makeButton("Add Files…", this, addFiles), makeButton("Add Folder…", this, addFolder),
                               makeButton("Clear", this, clear)}));
    return page;
}

QWidget* ProfilePanel::makeRandomPage() {
    auto* inside = new QWidget;
    auto* layout = new QVBoxLayout(inside);
    layout->setContentsMargins({});
    layout->addWidget(makeNote("Good for a first look, but real inputs reach larger values."));
    layout->addLayout(m_form);
    layout->addStretch();
    auto* page = new QScrollArea;
    page->setAccessibleName("Sizes of random inputs");
    page->setFrameShape(QFrame::NoFrame);
    page->setWidgetResizable(true);
    page->setWidget(inside);
    return page;
}

void ProfilePanel::addInputs(const QStringList& paths) {
    if (!document())
        return;
    InputChoice& request = document()->profileRun().request();
    for (const QString& path : paths)
        if (!path.isEmpty() && std::ranges::count(request.files, toPath(path)) == 0)
            request.files.push_back(toPath(path));
    request.kind = InputChoice::Kind::Files;
    showRequest();
}

void ProfilePanel::run() {
    if (document())
        document()->profileRun().start(document()->project().model, newProfilePath());
}

void ProfilePanel::connectTo(Document& document) {
    connect(&document.profileRun(), &ProfileRun::progressed, this, &ProfilePanel::showRun);
}

void ProfilePanel::showAnalysis(bool isNewModel) {
    if (isNewModel)
        showRequest();
    m_status->setText(describeResult(document()->analysis(), document()->profileRun().deviceReason()));
    m_saveButton->setEnabled(document()->analysis().ranges->run.has_value());
}

void ProfilePanel::showRequest() {
    InputChoice& request = document()->profileRun().request();
    (request.isFromFiles() ? m_usesFiles : m_usesRandom)->setChecked(true);
    m_files->clear();
    for (const std::filesystem::path& path : request.files)
        m_files->addItem(pathToQt(path));

    while (m_form->rowCount() > 0)
        m_form->removeRow(0);
    const auto random = [this]() -> RandomInputs& { return document()->profileRun().request().random; };
    for (const auto& [name, usual] : openDims(document()->model())) {
        const auto given = request.random.dims.find(name);
        addNumberRow(*m_form, toQt(name), 0, given == request.random.dims.end() ? usual : given->second,
                     [random, name](int size) { random().dims[name] = size; });
    }
    addNumberRow(*m_form, "Samples", 1, static_cast<int>(request.random.count),
                 [random](int count) { random().count = count; });
    addNumberRow(*m_form, "Seed", 0, static_cast<int>(request.random.seed),
                 [random](int seed) { random().seed = seed; });
    constexpr std::size_t mostInputs = 40; // A decoder has two for each layer's cache.
    const std::vector<ValueId> inputs = document()->model().requiredInputs();
    for (const ValueId input : inputs | std::views::take(mostInputs))
        addDistributionRow(input);
    showRun();
}

void ProfilePanel::showRun() {
    if (!document())
        return;
    ProfileRun& run = document()->profileRun();
    m_progress->setProgress(run.progress());
    m_runButton->setEnabled(!run.progress());
}

} // namespace halfscope::ui
