#pragma once

#include "ui/shell/document_page.h"
#include "ui/shell/welcome_page.h"

#include <QTabWidget>

namespace halfscope::ui {

class PipelinePage;

/// The middle of the window: the open models, pipelines and comparisons in tabs, or the welcome page.
class Workspace final : public QWidget {
    Q_OBJECT

public:
    Workspace();

    /// Each is null unless the current tab is of its kind.
    [[nodiscard]] DocumentPage* current() const { return qobject_cast<DocumentPage*>(currentTab()); }
    [[nodiscard]] Page* currentPage() const { return qobject_cast<Page*>(currentTab()); }
    [[nodiscard]] QWidget* currentTab() const { return m_tabs->currentWidget(); }
    [[nodiscard]] QString currentTitle() const;
    [[nodiscard]] std::vector<DocumentPage*> pages() const { return tabsOf<DocumentPage>(); }
    /// Whether no tab is loading, working out or laying out anything.
    [[nodiscard]] bool isSettled() const;
    [[nodiscard]] WelcomePage& welcome() const { return *m_welcome; }
    [[nodiscard]] static QStringList recentFiles();

    /// Each may be a model, a pipeline's folder or a project; or a profile, rules or inputs for the current tab.
    void open(const QStringList& paths);
    /// It is profiled at once.
    void openSample();
    /// Offers the unsaved work that a crash left.
    void offerRecovery();
    /// The comparison follows the page's plan for as long as both are open.
    void compareWithExport(DocumentPage& page);
    void compare(const std::filesystem::path& left, const std::filesystem::path& right, const InputChoice& inputs);

    /// Each returns false if the user changed their mind, or saving failed.
    bool save(DocumentPage& page, bool asksForName);
    bool close(QWidget& tab);
    bool closeAll();

signals:
    /// Another tab is current, or its title has changed.
    void currentChanged();
    void pageAdded(DocumentPage* page);
    void failed(const QString& message);

private:
    template <typename Tab>
    [[nodiscard]] std::vector<Tab*> tabsOf() const {
        std::vector<Tab*> found;
        for (int index = 0; index < m_tabs->count(); ++index)
            if (auto* tab = qobject_cast<Tab*>(m_tabs->widget(index)))
                found.push_back(tab);
        return found;
    }

    void openOne(FileKind kind, const std::filesystem::path& path);
    void openFolder(const std::filesystem::path& folder);
    void openMember(PipelinePage& page, std::size_t index);
    void attach(FileKind kind, const std::filesystem::path& path);
    DocumentPage* addPage(const Project& project, const std::filesystem::path& projectPath);
    void addTab(QWidget* tab, const std::filesystem::path& path);
    void removeTab(QWidget* tab);
    [[nodiscard]] bool mayClose(QWidget& tab);
    void remember(const std::filesystem::path& path);
    void report(const QString& message);

    std::shared_ptr<LayoutService> m_layouts;
    NoticeStack* m_notices = new NoticeStack;
    QStackedWidget* m_stack = new QStackedWidget;
    WelcomePage* m_welcome = new WelcomePage;
    QTabWidget* m_tabs = new QTabWidget;
};

} // namespace halfscope::ui
