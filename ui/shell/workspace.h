#pragma once

#include "core/interchange/file_kinds.h"
#include "ui/shell/document_page.h"
#include "ui/shell/welcome_page.h"

#include <QTabWidget>

namespace halfscope::ui {

/// The middle of the window: the open documents in tabs, or the welcome page.
class Workspace final : public QWidget {
    Q_OBJECT

public:
    /// What to do with a folder of several models.
    enum class Folders : std::uint8_t { Ask, OpenAll };

    Workspace();

    /// Null if no document is open.
    [[nodiscard]] DocumentPage* current() const;
    [[nodiscard]] std::vector<DocumentPage*> pages() const;
    [[nodiscard]] WelcomePage& welcome() const { return *m_welcome; }
    [[nodiscard]] NoticeStack& notices() const { return *m_notices; }
    [[nodiscard]] static QStringList recentFiles();

    /// Each may be a model, a pipeline's folder or a project; or a profile, block list or samples for the current
    /// model.
    void open(const QStringList& paths, Folders folders = Folders::Ask);
    void openSample();
    /// Offers the unsaved work that a crash left.
    void offerRecovery();

    /// Each returns false if the user changed their mind, or saving failed.
    bool save(DocumentPage& page, bool asksForName);
    bool close(DocumentPage& page);
    bool closeAll();

signals:
    void currentChanged();
    void pageAdded(DocumentPage* page);
    void samplesDropped(const QStringList& paths);
    void failed(const QString& message);

private:
    void openOne(FileKind kind, const std::filesystem::path& path);
    void openFolder(const std::filesystem::path& folder, Folders folders);
    void attach(Document& document, FileKind kind, const std::filesystem::path& path);
    DocumentPage* addPage(const Project& project, const std::filesystem::path& projectPath);
    void removePage(DocumentPage* page);
    [[nodiscard]] bool mayClose(DocumentPage& page);
    void remember(const std::filesystem::path& path);
    void report(const QString& message);

    std::shared_ptr<LayoutService> m_layouts;
    NoticeStack* m_notices = new NoticeStack;
    QStackedWidget* m_stack = new QStackedWidget;
    WelcomePage* m_welcome = new WelcomePage;
    QTabWidget* m_tabs = new QTabWidget;
};

} // namespace halfscope::ui
