#include "ui/widgets/notices.h"

#include "ui/widgets/controls.h"
#include "ui/widgets/theme.h"

#include <QPainter>

namespace halfscope::ui {
namespace {

constexpr int mostNotices = 4;

class Notice final : public QWidget {
public:
    Notice(NoticeStack::Topic topic, NoticeStack::Tone tone) : m_topic(topic), m_tone(tone) {}

    [[nodiscard]] NoticeStack::Topic topic() const { return m_topic; }

    void dismiss() {
        setParent(nullptr);
        deleteLater();
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        const Theme theme(palette());
        const auto tone = static_cast<std::size_t>(m_tone);
        const QColor color = std::array{theme.success, theme.caution, theme.danger}.at(tone);
        QPainter painter(this);
        painter.fillRect(rect(), mix(theme.canvas, color, 0.1F));
        painter.fillRect(QRect(0, height() - 1, width(), 1), theme.hairline);
        paintSymbol(painter, std::array{Symbol::Good, Symbol::Caution, Symbol::Broken}.at(tone),
                    QRectF(2 * gridStep, 0, 2 * gridStep, height()), color);
    }

private:
    NoticeStack::Topic m_topic;
    NoticeStack::Tone m_tone;
};

Notice& noticeAt(const QLayout& layout, int index) {
    return *static_cast<Notice*>(layout.itemAt(index)->widget());
}

} // namespace

NoticeStack::NoticeStack(QWidget* parent) : QWidget(parent) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
}

void NoticeStack::post(Topic topic, Tone tone, const QString& text, const std::vector<Action>& actions) {
    if (texts().contains(text))
        return;
    if (layout()->count() >= mostNotices)
        noticeAt(*layout(), 0).dismiss();
    auto* notice = new Notice(topic, tone);
    QHBoxLayout* row = makeRow({makeNote(text)});
    for (const auto& [label, action] : actions) {
        row->addWidget(makeButton(label, notice, [notice, action] {
            notice->dismiss();
            action();
        }));
    }
    row->addWidget(makeIconButton(Symbol::Close, "Dismiss", notice, [notice] { notice->dismiss(); }));
    row->setContentsMargins(6 * gridStep, 2, gridStep, 2);
    notice->setLayout(row);
    layout()->addWidget(notice);
}

void NoticeStack::clear(Topic topic) {
    for (int index = layout()->count() - 1; index >= 0; --index)
        if (Notice& notice = noticeAt(*layout(), index); notice.topic() == topic)
            notice.dismiss();
}

QStringList NoticeStack::texts() const {
    QStringList texts;
    for (const QLabel* label : findChildren<QLabel*>())
        texts << label->text();
    return texts;
}

} // namespace halfscope::ui
