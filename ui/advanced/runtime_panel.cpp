#include "ui/advanced/runtime_panel.h"

#include "ui/document/cli_flags.h"

#include <QFormLayout>
#include <QLineEdit>
#include <QSettings>

namespace halfscope::ui {

RuntimePanel::RuntimePanel(Document& document) : Panel(document, "Runtime") {
    QComboBox* device =
        makeChoice("Device", {"auto", "cpu", "cuda", "cuda:1", "cuda:2", "cuda:3", "webgpu", "webgpu:1"});
    device->setCurrentText(QSettings().value(deviceSetting).toString());
    connect(device, &QComboBox::currentTextChanged, this,
            [](const QString& name) { QSettings().setValue(deviceSetting, name); });
    auto* runtime = new QLineEdit(QSettings().value(runtimeSetting).toString());
    runtime->setAccessibleName("ONNX Runtime to use");
    runtime->setPlaceholderText("Automatic; or your own library, or a folder that holds it");
    connect(runtime, &QLineEdit::textChanged, this,
            [](const QString& path) { QSettings().setValue(runtimeSetting, path.trimmed()); });
    m_seed->setAccessibleName("Seed");
    m_seed->setRange(0, std::numeric_limits<int>::max());
    m_seed->setKeyboardTracking(false);
    connect(m_seed, &QSpinBox::valueChanged, this, [&document](int seed) {
        document.change("Change Seed", [seed](Project& project) { project.inputs.random.seed = seed; });
    });

    auto* form = new QFormLayout;
    form->addRow("Run on", device);
    form->addRow("ONNX Runtime", runtime);
    form->addRow("Seed of random inputs", m_seed);
    content().addLayout(form);
    content().addWidget(makeHint("With auto, a run takes CUDA if it can, then a GPU through WebGPU, and else the CPU, "
                                 "where half precision is emulated."));
    content().addStretch();
}

void RuntimePanel::showAnalysis(bool /*isNewModel*/) {
    const QSignalBlocker quiet(m_seed);
    m_seed->setValue(static_cast<int>(document().project().inputs.random.seed));
}

} // namespace halfscope::ui
