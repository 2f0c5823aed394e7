#include "ui/graph/box_painter.h"

#include "core/base/brief_text.h"
#include "ui/graph/captions.h"
#include "ui/graph/symbols.h"

#include <cmath>

namespace halfscope::ui {
namespace {

class BoxPainter {
public:
    BoxPainter(QPainter& painter, const Look& look, ItemId id)
        : m_painter(painter), m_look(look), m_theme(look.theme), m_style(look.style), m_id(id),
          m_item(look.scene.outline->items[id]), m_box(look.scene.boxes[id]), m_facts(look.factsOf(id)),
          m_swatch(look.swatchOf(id)) {}

    void paintPatch(double zoom) {
        m_painter.setRenderHint(QPainter::Antialiasing, false);
        const bool standsOut = !m_swatch.isNeutral() || !isKept();
        m_painter.fillRect(QRectF(m_box.rect.topLeft(), m_box.rect.size().expandedTo({1 / zoom, 1 / zoom})),
                           m_theme.tint(standsOut ? m_swatch.hue : keptSwatch().hue, breaks() ? 3.2F : 2));
    }

    void paintWhole(double zoom) {
        m_painter.setRenderHint(QPainter::Antialiasing);
        paintCard();
        if (m_box.form == Scene::Form::Stack)
            paintCells(zoom >= showsTitles);
        if (zoom < showsTitles)
            return;
        QRectF line(m_box.rect.topLeft() + QPointF(BoxStyle::padding, BoxStyle::verticalPadding),
                    QSizeF(m_box.rect.width() - (2 * BoxStyle::padding), BoxStyle::titleHeight));
        paintTitle(line.adjusted(0, 0, -paintBadge(line), 0), false);
        line = {line.bottomLeft(), QSizeF(line.width(), BoxStyle::lineHeight)};
        line.translate(0, m_box.form == Scene::Form::Stack ? BoxStyle::cellRowHeight : 0);
        QString detail = detailOf(m_look, m_id);
        // A number is never cut, so the count of nodes gives way whole.
        while (detail.contains(" · ") && QFontMetricsF(m_style.detail).horizontalAdvance(detail) > line.width())
            detail = detail.section(" · ", 1);
        if (!detail.isEmpty())
            paintText(m_painter, m_style.detail, m_theme.faintText, line, detail);
        for (const Stub& stub : m_box.stubs)
            paintStub(stub);
        paintTags();
    }

    void paintTitle(QRectF line, bool isOpen) {
        if (m_item.isGroup()) {
            paintChevron(m_painter, m_theme, {line.left() + 4, line.center().y()}, isOpen);
            line.setLeft(line.left() + BoxStyle::chevronWidth);
        }
        paintText(m_painter, m_style.title, isOpen ? m_theme.faintText : m_theme.text, line, titleOf(m_item));
    }

private:
    [[nodiscard]] bool breaks() const { return m_look.showsRanges() && m_facts.breaking > 0; }
    [[nodiscard]] bool isKept() const { return m_look.showsRanges() && m_facts.kept > 0 && !breaks(); }

    void paintCard() {
        const QColor card = mix(m_theme.canvas, m_theme.text, m_theme.isDark ? 0.07F : 0.0F);
        QColor fill = m_item.isEnd() ? mix(card, m_theme.text, 0.055F) : card;
        QPen pen = screenPen(mix(m_theme.canvas, m_theme.text, 0.26F));
        // A peak has its badge, so only what needs action colours the whole box.
        if (breaks() || (!m_look.showsRanges() && !m_swatch.isNeutral())) {
            fill = m_theme.tint(m_swatch.hue, 0.7F);
            pen.setColor(m_swatch.hue);
        } else if (isKept()) {
            fill = m_item.isGroup() ? fill : mix(card, keptSwatch().hue, 0.08F);
            pen.setColor(keptSwatch().hue);
        }
        if (m_item.node != none<NodeId> && m_look.analysis.plan->nodes[m_item.node].isRemoved())
            pen.setStyle(Qt::DashLine);
        paintRounded(m_painter, m_box.rect, m_item.isEnd() ? 14 : BoxStyle::cornerRadius, fill, pen);
        if (m_look.analysis.isFused && (*m_look.analysis.isFused)[m_id] && !m_look.marks)
            paintFusedOutline(m_painter, m_theme, m_box.rect.adjusted(-3, -3, 3, 3));
    }

    /// The peak or the swatch's glyph, at the right of the title. Returns the width that it takes.
    double paintBadge(const QRectF& line) {
        QString text = m_swatch.glyph;
        if (m_look.showsRanges() && m_facts.peak > 0)
            text = (text + ' ' + toQt(formatBrief(m_facts.peak))).trimmed();
        if (text.isEmpty())
            return 0;
        const double width = QFontMetricsF(m_style.detail).horizontalAdvance(text) + 8;
        // Inputs and outputs keep no room for it, as they are many and their names are long.
        if (m_item.isEnd() && QFontMetricsF(m_style.title).horizontalAdvance(titleOf(m_item)) + width > line.width())
            return 0;
        const QRectF badge(line.right() + 4 - width, line.top() + 1, width, line.height() - 2);
        const bool isHot = m_look.showsRanges() && !m_swatch.isNeutral() && !breaks();
        if (isHot)
            paintRounded(m_painter, badge, 4, m_theme.tint(m_swatch.hue, m_theme.isDark ? 1.3F : 1.7F));
        const QColor ink = m_swatch.isNeutral() ? m_theme.faintText : m_theme.ink(m_swatch.hue);
        paintText(m_painter, m_style.detail, isHot ? m_theme.text : ink, badge.adjusted(4, 0, 20, 0), text);
        return width;
    }

    /// A bar for each layer, as high as the logarithm of the peak that it hands on.
    void paintCells(bool hasNumbers) {
        constexpr double leastDecades = 2;
        constexpr double lowestBar = 0.14;
        double low = HUGE_VAL;
        double high = -HUGE_VAL;
        for (const ItemId layer : m_item.children) {
            if (const float peak = m_look.factsOf(layer).handedOn; peak > 0) {
                low = std::min<double>(low, std::log10(peak));
                high = std::max<double>(high, std::log10(peak));
            }
        }
        for (const ItemId layer : m_item.children) {
            const ItemFacts& facts = m_look.factsOf(layer);
            const QRectF whole = m_look.scene.cellOf(layer);
            const double gap = whole.width() > 8 ? 1 : 0.5;
            const QRectF cell = whole.adjusted(gap, 0, -gap, 0);
            const bool isBar = m_look.showsRanges() && facts.breaking == 0;
            const Swatch swatch = m_look.swatchOf(layer);
            paintRounded(m_painter, cell, 2,
                         isBar || swatch.isNeutral() ? mix(m_theme.canvas, m_theme.text, m_theme.isDark ? 0.14F : 0.06F)
                                                     : m_theme.tint(swatch.hue, 2.4F));
            if (isBar && facts.handedOn > 0) {
                const double share =
                    std::lerp(lowestBar, 1.0, (std::log10(facts.handedOn) - low) / std::max(high - low, leastDecades));
                paintRounded(m_painter, cell.adjusted(0, cell.height() * (1 - share), 0, 0), 2,
                             barColourOf(facts.handedOn));
            }
            if (!hasNumbers)
                continue;
            if (!isBar && !swatch.glyph.isEmpty() && cell.width() >= 8)
                paintText(m_painter, m_style.edge, m_theme.text, cell.adjusted(-4, 0, 4, 0), swatch.glyph,
                          Qt::AlignHCenter);
            paintNumberOf(layer, whole);
        }
    }

    /// The cooler a bar, the nearer it is to the ground, in either theme.
    [[nodiscard]] QColor barColourOf(float peak) const {
        const Swatch swatch = peakSwatch(peak / m_look.analysis.plan->half->limit);
        if (swatch.isNeutral())
            return mix(m_theme.canvas, m_theme.text, 0.32F);
        return m_theme.isDark ? mix(m_theme.canvas, swatch.hue, 0.25F + (0.75F * swatch.hue.hsvSaturationF()))
                              : swatch.hue;
    }

    void paintNumberOf(ItemId layer, const QRectF& cell) {
        constexpr double roomForOne = 18;
        const Item& item = m_look.scene.outline->items[layer];
        const std::uint32_t step = cell.width() >= roomForOne ? 1 : (cell.width() * 5 >= 2 * roomForOne ? 5 : 10);
        const std::string number = item.label.substr(item.label.find_last_not_of("0123456789") + 1);
        if (item.position % step == 0)
            paintText(m_painter, m_style.edge, m_theme.edge,
                      {cell.center().x() - roomForOne, cell.bottom() + 1, 2 * roomForOne, 12},
                      number.empty() ? QString::number(item.position) : toQt(number), Qt::AlignHCenter);
    }

    void paintStub(const Stub& stub) {
        const std::vector<ValueId>& values = stub.connection.values;
        const bool isLit =
            std::ranges::count(values, m_look.selectedValue) > 0 ||
            (m_look.hovered && std::ranges::find_first_of(values, m_look.hovered->values) != values.end());
        const QRectF rect = stub.rect.translated(m_box.rect.topLeft());
        if (stub.text.isEmpty()) {
            paintRounded(m_painter, rect, 1.5, isLit ? m_theme.accent : mix(m_theme.canvas, m_theme.text, 0.3F));
            return;
        }
        QColor wash = m_theme.text;
        wash.setAlphaF(0.07F);
        paintRounded(m_painter, rect, 4, isLit ? m_theme.accent : wash);
        paintText(m_painter, m_style.edge, isLit ? m_theme.canvas : m_theme.faintText, rect.adjusted(5, 0, -4, 0),
                  stub.text);
    }

    /// They sit on the top border, from the right.
    void paintTags() {
        double right = m_box.rect.right() - 8;
        const auto paintTag = [&](const QString& text, const QColor& hue) {
            const double width = QFontMetricsF(m_style.edge).horizontalAdvance(text) + 8;
            const QRectF tag(std::exchange(right, right - width - 3) - width, m_box.rect.top() - 7, width, 12);
            paintRounded(m_painter, tag, 4, m_theme.canvas, screenPen(hue));
            paintText(m_painter, m_style.edge, m_theme.ink(hue), tag.adjusted(4, 0, 20, 0), text);
        };
        if (m_look.marks)
            return;
        if (isKept() && !m_item.isGroup())
            paintTag(keptSwatch().glyph, keptSwatch().hue);
        if (m_facts.fallbacks > 0 && m_look.mode != ColorMode::Placement)
            paintTag("CPU", m_theme.caution);
        else if (m_facts.copies > 0 && m_look.mode == ColorMode::Placement)
            paintTag(m_facts.copies == 1 ? "1 copy" : QString("%1 copies").arg(m_facts.copies), m_theme.caution);
    }

    QPainter& m_painter;
    const Look& m_look;
    const Theme& m_theme;
    const BoxStyle& m_style;
    ItemId m_id;
    const Item& m_item;
    const Scene::Box& m_box;
    const ItemFacts& m_facts;
    Swatch m_swatch;
};

} // namespace

void paintBox(QPainter& painter, const Look& look, ItemId id, double zoom) {
    painter.setOpacity(look.opacityOf(id));
    BoxPainter box(painter, look, id);
    if (zoom < showsShapes)
        box.paintPatch(zoom);
    else
        box.paintWhole(zoom);
}

void paintHeader(QPainter& painter, const Look& look, ItemId id) {
    const QRectF& rect = look.scene.boxes[id].rect;
    painter.setOpacity(look.opacityOf(id));
    BoxPainter(painter, look, id)
        .paintTitle({rect.left() + BoxStyle::padding, rect.top() + BoxStyle::verticalPadding,
                     rect.width() - (2 * BoxStyle::padding), BoxStyle::titleHeight},
                    true);
}

} // namespace halfscope::ui
