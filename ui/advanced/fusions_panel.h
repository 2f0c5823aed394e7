#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"
#include <QCheckBox>
#include <QTextBrowser>

namespace halfscope::ui {

/// The rules with their matches and near misses, each match before and after, and switches for them.
class FusionsPanel final : public Panel {
    Q_OBJECT

public:
    explicit FusionsPanel(Document& document);

private:
    void showAnalysis(bool isNewModel) override;
    void edit(const QString& title, const std::function<void(FusionOptions&)>& change);
    void checkParity();
    void foldBytes(bool folds);
    void toggleRule(int row, bool isOn);
    void toggleMatch(int row, bool isOn);
    void showRules();
    void showFindings();
    void showChosenMatch();
    [[nodiscard]] const FusionMatch* chosenMatch() const;
    void reveal(const std::vector<NodeId>& sourceNodes);

    QCheckBox* m_packs = new QCheckBox("Forms that only CUDA runs");
    QCheckBox* m_raisesOpset = new QCheckBox("Raise opset");
    QCheckBox* m_foldsBytes = new QCheckBox("Dequantize 8-bit weights");
    QCheckBox* m_showsFused = new QCheckBox("View as fused");
    TableView* m_ruleTable = new TableView("Fusion rules", {"Rule", "Found"}, 0);
    TableView* m_matchTable = new TableView("Matches", {"Match"}, 0);
    TableView* m_missTable = new TableView("Near misses", {"Nearly matches at", "Why not"}, 1);
    QTextBrowser* m_comparison = new QTextBrowser;
    QLabel* m_effect = makeNote();
    QLabel* m_parity = makeNote();

    /// The model under all rules, so that those which are off have counts too.
    ConversionPtr m_preview;
    std::vector<const FusionRule*> m_rules;
    std::vector<const FusionMatch*> m_matches;
    std::vector<const NearMiss*> m_misses;
    BackgroundJob m_job;
};

} // namespace halfscope::ui
