#include "ui/job/choice_bar.h"

#include "ui/widgets/qt_text.h"
#include "ui/widgets/theme.h"

namespace halfscope::ui {

ChoiceBar::ChoiceBar()
    : m_inputs(makeButton("Inputs", this, [this] { emit inputsRequested(); })),
      m_format(makeChoice("Convert to", {"float16", "bfloat16", "float32"})), // In the order of Format.
      m_target(makeChoice("What the export is for", {})) {
    m_name->setAccessibleName("Name");
    m_name->setFont(fontOf(TypeSize::Body, QFont::DemiBold));
    m_size->setForegroundRole(QPalette::PlaceholderText);
    m_size->setSeparator(" · ");
    m_inputs->setAccessibleName("Inputs");
    m_inputs->setToolTip("What the model is run on");
    for (const std::string_view key : Target::keys())
        m_target->addItem("for " + toQt(Target::titleOf(key)), toQt(key));
    connect(m_format, &QComboBox::activated, this, [this](int index) {
        emit edited("Convert to " + m_format->itemText(index),
                    [index](Project& project) { project.options.setFormat(static_cast<Format>(index)); });
    });
    connect(m_target, &QComboBox::activated, this, [this](int index) {
        emit edited("Change Target", [key = m_target->itemData(index).toString().toStdString()](Project& project) {
            project.options.target = key;
        });
    });

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(2 * gridStep, gridStep / 2, gridStep, gridStep / 2);
    row->addWidget(m_name);
    row->addWidget(m_size, 1);
    for (QWidget* choice : std::initializer_list<QWidget*>{m_inputs, m_format, m_target})
        row->addWidget(choice);
}

void ChoiceBar::showSubject(const QString& name, const QString& size) {
    m_name->setText(name);
    m_size->setText(size);
}

void ChoiceBar::showChoices(const Project& project) {
    m_inputs->setText("Inputs: " + toQt(project.inputs.describe()));
    m_format->setCurrentIndex(static_cast<int>(project.options.format));
    m_target->setCurrentIndex(m_target->findData(toQt(project.options.target)));
}

void ChoiceBar::addTool(QWidget* tool) {
    layout()->addWidget(tool);
}

} // namespace halfscope::ui
