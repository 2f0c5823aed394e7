#pragma once

#include "ui/compare/comparison.h"
#include "ui/compare/parting_run.h"
#include "ui/graph/graph_view.h"

class QLabel;
class QPushButton;
class QSplitter;

namespace halfscope::ui {

class DifferenceList;
class NoticeStack;
class ProgressRow;
class ViewLink;

/// Two graphs side by side, with what differs between them.
class ComparePage final : public QWidget {
    Q_OBJECT

public:
    /// Any two models. They are run on `inputs` when the user asks where their values part.
    ComparePage(const std::filesystem::path& left, const std::filesystem::path& right,
                const std::shared_ptr<LayoutService>& layouts, const InputChoice& inputs = {});
    /// A project's source beside what it would export.
    ComparePage(const Project& project, const std::shared_ptr<LayoutService>& layouts);

    ComparePage(const ComparePage&) = delete;
    ComparePage(ComparePage&&) = delete;
    ComparePage& operator=(const ComparePage&) = delete;
    ComparePage& operator=(ComparePage&&) = delete;
    ~ComparePage() override;

    /// Of a page that compares two files, it sets only the inputs.
    void setProject(const Project& project);

    [[nodiscard]] QString title() const;
    /// Whether nothing is being loaded, compared, laid out or run.
    [[nodiscard]] bool isSettled() const;

    /// 0 is the left side.
    [[nodiscard]] GraphView& view(std::size_t side) const { return *m_views[side]; }
    /// Null until the models have been compared.
    [[nodiscard]] const ComparisonPtr& comparison() const { return m_comparison; }

    void findParting();

private:
    ComparePage(Project project, std::filesystem::path right, const std::shared_ptr<LayoutService>& layouts);

    [[nodiscard]] bool isPlanned() const { return m_right.empty(); }
    [[nodiscard]] QString nameOfSide(std::size_t side) const;
    [[nodiscard]] bool isCurrent() const;

    QLayout* makeBar();
    QWidget* makeSide(std::size_t side, const std::shared_ptr<LayoutService>& layouts);
    void connectSide(std::size_t side);
    void connectRun();

    void adoptChoices();
    void compare();
    void showComparison();
    void showSelection(std::size_t side);
    void showProgress();
    void reveal(const ChangeGroup& group);

    Project m_project;
    std::filesystem::path m_right;
    bool m_hasNewChoices = false;
    std::array<Document, 2> m_documents;

    BackgroundJob m_job;
    std::optional<Progress> m_jobProgress;
    ComparisonPtr m_comparison;
    PartingRun m_run;
    std::optional<Parting> m_parting;

    std::array<GraphView*, 2> m_views{};
    std::array<QLabel*, 2> m_selectionNotes{};
    QSplitter* m_body;
    QLabel* m_summary;
    QLabel* m_remark;
    QPushButton* m_findButton = nullptr;
    ProgressRow* m_progress;
    NoticeStack* m_notices;
    DifferenceList* m_list;
    ViewLink* m_link = nullptr;
};

} // namespace halfscope::ui
