#include "ui/job/result_dialog.h"

#include "ui/document/standing.h"
#include "ui/widgets/html.h"
#include "ui/widgets/theme.h"

#include <QDialog>
#include <QTextBrowser>
#include <QVBoxLayout>

namespace halfscope::ui {

void showResults(QWidget* parent, const std::vector<std::pair<QString, CheckResultPtr>>& models) {
    if (models.empty())
        return;
    Html html(parent->palette());
    for (const auto& [name, result] : models) {
        const Standing standing = standingOf(*result);
        html.heading((name + ": " + standing.headline + ' ' + toQt(standing.brokenNode)).toHtmlEscaped());
        for (const Fact& fact : result->facts)
            html.row(escaped(fact.label), escaped(fact.text));
    }
    const CheckResult& any = *models.front().second;
    for (const std::string& warning : any.warnings)
        html.paragraph("<span style='color:" + Theme(parent->palette()).caution.name() + "'>⚠ " +
                           sentence(warning).toHtmlEscaped() + "</span>",
                       gridStep);
    for (const std::string& remark : any.remarks)
        html.paragraph(html.faint(escaped(remark)), gridStep);

    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Result of the Check");
    auto* page = new QTextBrowser;
    page->setAccessibleName("Result of the check");
    page->setFrameShape(QFrame::NoFrame);
    page->document()->setDocumentMargin(2 * gridStep);
    page->setHtml(html.finish());
    auto* layout = new QVBoxLayout(dialog);
    layout->setContentsMargins({});
    layout->addWidget(page);
    dialog->resize(720, 400);
    dialog->show();
}

} // namespace halfscope::ui
