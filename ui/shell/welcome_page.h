#pragma once

#include <QListWidget>

namespace halfscope::ui {

/// What the window shows while no model is open.
class WelcomePage final : public QWidget {
    Q_OBJECT

public:
    WelcomePage();

    void setRecentFiles(const QStringList& paths);

signals:
    void browseRequested();
    void sampleRequested();
    void openRequested(const QString& path);

private:
    QListWidget* m_recent = new QListWidget;
};

} // namespace halfscope::ui
