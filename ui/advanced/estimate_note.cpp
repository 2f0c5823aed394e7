#include "ui/advanced/estimate_note.h"

#include "core/cost/estimate.h"
#include "ui/document/storage.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

EstimateNote::EstimateNote() {
    setAccessibleName("Estimated time");
    setTextFormat(Qt::PlainText);
    setWordWrap(true);
    setMinimumWidth(1);
}

void EstimateNote::showFor(const Analysis& analysis) {
    const auto estimate = [analysis](const JobContext&) -> Result<QString> {
        const Conversion& conversion = *analysis.conversion;
        HS_ASSIGN(const WorkPtr work, analysis.resultWork->get());
        HS_ASSIGN(const Comparison times, compareWithExtremes(*conversion.plan, *conversion.placement,
                                                              *conversion.result->ranges, *work, loadOwnMachine()));
        return toQt(formatted("Estimated run at {}: {} as planned, {} in float32, {} with nothing kept in float32.",
                              work->basis, formatSeconds(times.planned), formatSeconds(times.allFull),
                              formatSeconds(times.allHalf)));
    };
    m_job.replace(estimate, [this](const Result<QString>& text) {
        setText(text ? *text : "No estimate: " + toQt(text.error().message));
    });
}

} // namespace halfscope::ui
