#pragma once

#include "ui/document/run_commands.h"

namespace halfscope::ui {

/// The way from the Export button to a file: where to write, a check unless the plan has one, and a question if that
/// has failed or could not run.
class ExportFlow final : public QObject {
    Q_OBJECT

public:
    ExportFlow(Document& document, QWidget& page);

    void start();

signals:
    /// `isProven` if the plan that was written has a tick.
    void written(const QString& message, bool isProven);

private:
    void afterCheck(CheckEnd end);
    void writeWhenSettled();
    void askAndWrite();
    void write(const QString& caveat);

    Document& m_document;
    QWidget& m_page;
    std::filesystem::path m_target;
    QString m_lastFailure;
    QString m_caveat; ///< Empty for a plan that is proven.
};

} // namespace halfscope::ui
