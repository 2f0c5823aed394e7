#pragma once

#include "core/inputs/input_choice.h"

#include <QButtonGroup>
#include <QDialog>
#include <QFormLayout>
#include <QLabel>
#include <QListWidget>
#include <QPlainTextEdit>

namespace halfscope::ui {

/// Chooses what a model is run on: prompts, pictures or sound; saved samples; or random numbers.
class InputsDialog final : public QDialog {
    Q_OBJECT

public:
    /// `source` is the model's file or the pipeline's folder. `model` is null for a pipeline.
    InputsDialog(QWidget* parent, InputChoice inputs, const std::filesystem::path& source, const Model* model);

    [[nodiscard]] InputChoice chosen() const;
    void accept() override;

private:
    QWidget* makeRecordedPage();
    QWidget* makeFilesPage();
    QWidget* makeRandomPage(const Model* model);
    QLayout* makePathButtons(QListWidget* list, const QString& filter);
    void addDistributionRow(QFormLayout& form, const Model& model, ValueId input);

    InputChoice m_inputs;
    QButtonGroup m_kinds;
    QPlainTextEdit* m_prompts = new QPlainTextEdit;
    QListWidget* m_media = new QListWidget;
    QListWidget* m_files = new QListWidget;
    std::map<std::string, QLineEdit*> m_distributions;
    QLabel* m_error;
};

} // namespace halfscope::ui
