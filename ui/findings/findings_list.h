#pragma once

#include "core/findings/survey.h"
#include "ui/document/document.h"

#include <QScrollArea>

class QLabel;
class QVBoxLayout;

namespace halfscope::ui {

class FindingCard;

/// A card for each of a document's findings, the worst first.
class FindingsList final : public QScrollArea {
    Q_OBJECT

public:
    explicit FindingsList(Document& document, QWidget* parent = nullptr);

    /// Whether the cards are those of the document's newest plan.
    [[nodiscard]] bool isSettled() const;
    [[nodiscard]] const std::vector<Finding>& findings() const;

    /// Goes so many cards on, round the end, and shows where that finding first strikes.
    void step(int steps);

signals:
    void previewRequested();
    void findingsChanged();

private:
    void refresh();
    void markOutOfDate();
    void showSurvey(const Result<SurveyPtr>& made);
    FindingCard* makeCard(const std::string& key);
    /// Null unless the cards are about the model that the document has now.
    [[nodiscard]] const Finding* findingWith(const std::string& key) const;
    void choose(const std::string& key, NodeId node);
    void switchRemedy(const std::string& key, bool isOn);

    Document& m_document;
    SurveyPtr m_survey;
    ConversionPtr m_asked;
    BackgroundJob m_job;
    int m_stepsAsked = 0; ///< While there were no cards yet.
    QLabel* m_note;
    QVBoxLayout* m_column;
    std::map<std::string, FindingCard*> m_cards; ///< By their findings' keys.
    std::string m_chosen;
};

} // namespace halfscope::ui
