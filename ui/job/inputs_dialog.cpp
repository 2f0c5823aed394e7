#include "ui/job/inputs_dialog.h"

#include "ui/document/cli_flags.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/qt_text.h"
#include "ui/widgets/theme.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QRadioButton>
#include <QScrollArea>
#include <QSettings>
#include <QSpinBox>
#include <QStackedWidget>

namespace halfscope::ui {
namespace {

using Kind = InputChoice::Kind;

constexpr int largestSize = 1'000'000;

void addRow(QFormLayout& form, const QString& name, QWidget* field) {
    auto* label = new ElidedLabel(Qt::ElideMiddle);
    label->setText(name);
    label->setFixedWidth(28 * gridStep);
    form.addRow(label, field);
}

QSpinBox* makeNumberBox(const QString& name, int least, std::int64_t value, const std::function<void(int)>& onChange) {
    auto* box = new QSpinBox;
    box->setAccessibleName(name);
    box->setRange(least, largestSize);
    box->setValue(static_cast<int>(value));
    QObject::connect(box, &QSpinBox::valueChanged, box, onChange);
    return box;
}

void fill(QListWidget& list, const QString& name, const std::vector<std::filesystem::path>& paths) {
    list.setAccessibleName(name);
    list.setTextElideMode(Qt::ElideMiddle);
    list.setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list.setSelectionMode(QAbstractItemView::ExtendedSelection);
    list.setMinimumHeight(2 * rowHeight);
    for (const std::filesystem::path& path : paths)
        list.addItem(pathToQt(path));
}

std::vector<std::filesystem::path> pathsIn(const QListWidget& list) {
    std::vector<std::filesystem::path> paths;
    paths.reserve(list.count());
    for (int row = 0; row < list.count(); ++row)
        paths.push_back(toPath(list.item(row)->text()));
    return paths;
}

} // namespace

InputsDialog::InputsDialog(QWidget* parent, InputChoice inputs, const std::filesystem::path& source, const Model* model)
    : QDialog(parent), m_inputs(std::move(inputs)), m_error(makeNote()) {
    setWindowTitle("Inputs");
    resize(600, 480);
    // In the order of Kind.
    auto* pages = new QStackedWidget;
    for (QWidget* page : {makeRandomPage(model), makeRecordedPage(), makeFilesPage()})
        pages->addWidget(page);
    auto* kinds = new QHBoxLayout;
    kinds->setSpacing(2 * gridStep);
    for (const auto& [kind, title] : {std::pair(Kind::Recorded, "Prompts, pictures or sound"),
                                      std::pair(Kind::Files, "Saved samples"), std::pair(Kind::Random, "Random")}) {
        auto* button = new QRadioButton(title);
        m_kinds.addButton(button, static_cast<int>(kind));
        kinds->addWidget(button);
    }
    kinds->addStretch();
    connect(&m_kinds, &QButtonGroup::idToggled, pages, [this, pages] { pages->setCurrentIndex(m_kinds.checkedId()); });
    const bool suggestsRecording = m_inputs == InputChoice() && usualInputOf(source) != UsualInput::Unknown;
    m_kinds.button(static_cast<int>(suggestsRecording ? Kind::Recorded : m_inputs.kind))->setChecked(true);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    connect(buttons, &QDialogButtonBox::accepted, this, &InputsDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    m_error->hide();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(2 * gridStep, 2 * gridStep, 2 * gridStep, 2 * gridStep);
    layout->addLayout(kinds);
    layout->addWidget(pages, 1);
    layout->addWidget(m_error);
    layout->addWidget(buttons);
    buttons->button(QDialogButtonBox::Ok)->setDefault(true);
    if (m_kinds.checkedId() == static_cast<int>(Kind::Recorded))
        m_prompts->setFocus();
}

QLayout* InputsDialog::makePathButtons(QListWidget* list, const QString& filter) {
    const auto add = [list](const QStringList& paths) {
        for (const QString& path : paths)
            if (!path.isEmpty() && list->findItems(path, Qt::MatchExactly).empty())
                list->addItem(path);
    };
    const auto addFiles = [this, add, filter] { add(QFileDialog::getOpenFileNames(this, "Add Inputs", {}, filter)); };
    const auto addFolder = [this, add] { add({QFileDialog::getExistingDirectory(this, "Add a Folder of Inputs")}); };
    return makeRow({new QWidget, makeButton("Add Files…", this, addFiles), makeButton("Add Folder…", this, addFolder),
                    makeButton("Remove", this, [list] { qDeleteAll(list->selectedItems()); })});
}

QWidget* InputsDialog::makeRecordedPage() {
    m_prompts->setAccessibleName("Prompts");
    m_prompts->setPlaceholderText("One prompt a line. With two or more, some are kept unseen for the proof.");
    m_prompts->setTabChangesFocus(true);
    for (const std::string& prompt : m_inputs.prompts)
        m_prompts->appendPlainText(toQt(prompt));
    fill(*m_media, "Pictures and sound", m_inputs.media);
    m_media->setMaximumHeight(3 * rowHeight);
    auto* python = new QLineEdit(QSettings().value(pythonSetting).toString());
    python->setAccessibleName("Python");
    python->setPlaceholderText("The one on the PATH");
    python->setToolTip("The Python that has onnxruntime and transformers. It turns these inputs into samples.");
    connect(this, &QDialog::accepted, python,
            [python] { QSettings().setValue(pythonSetting, python->text().trimmed()); });
    QSpinBox* steps = makeNumberBox("Steps", 0, static_cast<std::int64_t>(m_inputs.steps),
                                    [this](int count) { m_inputs.steps = count; });
    steps->setSpecialValueText("As usual");
    steps->setToolTip("Tokens to generate, usually 32; or steps of diffusion, usually 20.");
    QHBoxLayout* settings = makeRow({python, new QLabel("Steps"), steps});
    settings->insertWidget(0, new QLabel("Python"));
    return makeColumn({m_prompts, makeHint("Pictures and recordings. You can drop them on the window too."), m_media,
                       makePathButtons(m_media, "All files (*)"), settings},
                      0);
}

QWidget* InputsDialog::makeFilesPage() {
    fill(*m_files, "Input files", m_inputs.files);
    return makeColumn({makeHint("These are .npz files, test_data_set folders, Polygraphy's JSON, or what "
                                "capture_inputs.py has recorded. You can drop them on the window too."),
                       m_files, makePathButtons(m_files, "Samples (*.npz *.npy *.pb *.json)")},
                      1);
}

void InputsDialog::addDistributionRow(QFormLayout& form, const Model& model, ValueId input) {
    const std::string& id = model.values[input].id;
    const auto& given = m_inputs.random.distributions;
    auto* field = m_distributions[id] = new QLineEdit(given.contains(id) ? toQt(given.at(id).text()) : "");
    field->setAccessibleName("Distribution of " + toQt(id));
    field->setPlaceholderText(toQt(usualDistribution(model, input).text()));
    field->setToolTip("normal(MEAN, DEVIATION), uniform(LOW, HIGH), integers(LOW, HIGH), constant(X) or count(START)");
    addRow(form, toQt(id), field);
}

QWidget* InputsDialog::makeRandomPage(const Model* model) {
    auto* inside = new QWidget;
    auto* form = new QFormLayout(inside);
    form->setContentsMargins(0, 0, gridStep, 0);
    RandomInputs& random = m_inputs.random;
    addRow(*form, "Samples", makeNumberBox("Samples", 1, static_cast<std::int64_t>(random.count), [&random](int count) {
        random.count = count;
    }));
    if (model) {
        for (const auto& [name, usual] : openDims(*model))
            addRow(*form, toQt(name),
                   makeNumberBox(toQt(name), 0, random.dims.contains(name) ? random.dims[name] : usual,
                                 [&random, name](int size) { random.dims[name] = size; }));
        for (const ValueId input : model->requiredInputs())
            addDistributionRow(*form, *model, input);
    }
    auto* area = new QScrollArea;
    area->setAccessibleName("Sizes and distributions");
    area->setFrameShape(QFrame::NoFrame);
    area->setWidgetResizable(true);
    area->setWidget(inside);
    return makeColumn({makeHint("Random numbers give a first look. Real inputs reach larger values, so only they can "
                                "prove a conversion."),
                       area},
                      1);
}

void InputsDialog::accept() {
    for (const auto& [input, field] : m_distributions) {
        m_inputs.random.distributions.erase(input);
        if (field->text().trimmed().isEmpty())
            continue;
        const Result<Distribution> parsed = Distribution::parse(field->text().toStdString());
        if (!parsed) {
            showWarnings(*m_error, {formatted("for {}: {}", input, parsed.error().message)});
            return;
        }
        m_inputs.random.distributions[input] = *parsed;
    }
    QDialog::accept();
}

InputChoice InputsDialog::chosen() const {
    InputChoice inputs = m_inputs;
    inputs.kind = static_cast<Kind>(m_kinds.checkedId());
    inputs.media = pathsIn(*m_media);
    inputs.files = pathsIn(*m_files);
    inputs.prompts.clear();
    for (const QString& line : m_prompts->toPlainText().split('\n'))
        if (!line.trimmed().isEmpty())
            inputs.prompts.push_back(line.trimmed().toStdString());
    return inputs;
}

} // namespace halfscope::ui
