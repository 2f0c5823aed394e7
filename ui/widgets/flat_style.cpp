#include "ui/widgets/flat_style.h"

#include "ui/widgets/icons.h"
#include "ui/widgets/theme.h"

#include <QPainter>
#include <QStyleOption>

namespace halfscope::ui {
namespace {

constexpr double cornerRadius = 6;
constexpr int controlHeight = 28;

bool has(const QStyleOption& option, QStyle::StateFlag state) {
    return option.state.testFlag(state);
}

bool hasKeyboardFocus(const QStyleOption& option) {
    return has(option, QStyle::State_HasFocus) && has(option, QStyle::State_KeyboardFocusChange);
}

bool isPrimary(const QStyleOption& option, const QWidget* widget) {
    const auto* button = qstyleoption_cast<const QStyleOptionButton*>(&option);
    const bool isDefault = button && button->features.testFlag(QStyleOptionButton::DefaultButton);
    const bool isMarked = widget && widget->property(FlatStyle::primaryProperty).toBool();
    return (isDefault || isMarked) && has(option, QStyle::State_Enabled);
}

void drawRounded(QPainter& painter, const QRectF& rect, const QColor& fill, const QColor& line,
                 double radius = cornerRadius) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(line);
    painter.setBrush(fill);
    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
    painter.restore();
}

/// How far the pointer or a press moves a control's colour toward that of text.
float emphasisOf(const QStyleOption& option) {
    if (has(option, QStyle::State_Sunken))
        return 0.14F;
    return has(option, QStyle::State_MouseOver) && has(option, QStyle::State_Enabled) ? 0.07F : 0;
}

QColor outlineOf(const Theme& theme) {
    return mix(theme.canvas, theme.text, 0.24F);
}

void drawButton(QPainter& painter, const QStyleOption& option, const QWidget* widget, bool isFlat) {
    const Theme theme(option.palette);
    QColor fill = isFlat ? option.palette.window().color() : option.palette.button().color();
    QColor line = isFlat ? Qt::transparent : outlineOf(theme);
    if (isPrimary(option, widget)) {
        fill = line = option.palette.accent().color();
    } else if (has(option, QStyle::State_On)) {
        fill = mix(theme.canvas, theme.accent, 0.16F);
        line = mix(theme.canvas, theme.accent, 0.6F);
    } else if (isFlat && emphasisOf(option) == 0) {
        fill = Qt::transparent;
    }
    if (fill.alpha() > 0)
        fill = mix(fill, theme.text, emphasisOf(option));
    drawRounded(painter, option.rect, fill, line);
    if (hasKeyboardFocus(option))
        for (const int inset : {0, 1})
            drawRounded(painter, option.rect.marginsRemoved({inset, inset, inset, inset}), Qt::transparent,
                        isPrimary(option, widget) ? theme.text : theme.accent, cornerRadius - inset);
}

void drawField(QPainter& painter, const QStyleOption& option) {
    const Theme theme(option.palette);
    drawRounded(painter, option.rect, theme.canvas,
                has(option, QStyle::State_HasFocus) ? theme.accent : outlineOf(theme));
}

void drawIndicator(QPainter& painter, const QStyleOption& option, bool isRound) {
    const Theme theme(option.palette);
    const bool isSet = has(option, QStyle::State_On) || has(option, QStyle::State_NoChange);
    const QColor accent = has(option, QStyle::State_Enabled) ? option.palette.accent().color() : theme.edge;
    const QRectF box = option.rect;
    drawRounded(painter, box, isSet ? accent : theme.canvas, isSet ? accent : theme.edge,
                isRound ? box.width() / 2 : 3);
    if (isSet && isRound)
        drawRounded(painter, box.adjusted(4, 4, -4, -4), Qt::white, Qt::white, box.width());
    else if (isSet)
        paintSymbol(painter, has(option, QStyle::State_On) ? Symbol::Tick : Symbol::Dash, box, Qt::white);
}

void drawTab(QPainter& painter, const QStyleOption& option) {
    const Theme theme(option.palette);
    const QRect rect = option.rect;
    if (has(option, QStyle::State_Selected))
        painter.fillRect(QRect(rect.left() + 4, rect.bottom() - 1, rect.width() - 8, 2), theme.accent);
    else if (has(option, QStyle::State_MouseOver))
        painter.fillRect(QRect(rect.left() + 4, rect.bottom() - 1, rect.width() - 8, 2), theme.edge);
}

void drawLineBelow(QPainter& painter, const QStyleOption& option) {
    const QRect rect = option.rect;
    painter.fillRect(QRect(rect.left(), rect.bottom(), rect.width(), 1), Theme(option.palette).hairline);
}

} // namespace

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                              const QWidget* widget) const {
    const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option);
    switch (element) {
    case PE_PanelButtonCommand: drawButton(*painter, *option, widget, false); return;
    case PE_PanelButtonTool: drawButton(*painter, *option, widget, has(*option, State_AutoRaise)); return;
    case PE_IndicatorCheckBox:
    case PE_IndicatorItemViewItemCheck: drawIndicator(*painter, *option, false); return;
    case PE_IndicatorRadioButton: drawIndicator(*painter, *option, true); return;
    case PE_FrameTabBarBase: drawLineBelow(*painter, *option); return;
    case PE_Frame: drawRounded(*painter, option->rect, Qt::transparent, Theme(option->palette).hairline, 0); return;
    case PE_PanelMenu:
        drawRounded(*painter, option->rect, option->palette.button().color(), outlineOf(Theme(option->palette)), 0);
        return;
    case PE_IndicatorTabClose: paintSymbol(*painter, Symbol::Close, option->rect, Theme(option->palette).edge); return;
    case PE_PanelLineEdit:
        if (frame && frame->lineWidth > 0)
            drawField(*painter, *option);
        return;
    default: QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const {
    const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
    if (element == CE_PushButtonLabel && button && isPrimary(*option, widget)) {
        QStyleOptionButton onAccent = *button;
        onAccent.palette.setColor(QPalette::ButtonText, Qt::white);
        QProxyStyle::drawControl(element, &onAccent, painter, widget);
    } else if (element == CE_TabBarTabShape) {
        drawTab(*painter, *option);
    } else if (element == CE_HeaderSection || element == CE_HeaderEmptyArea) {
        painter->fillRect(option->rect, option->palette.base());
        drawLineBelow(*painter, *option);
    } else if (element == CE_Splitter) {
        painter->fillRect(option->rect, Theme(option->palette).hairline);
    } else {
        QProxyStyle::drawControl(element, option, painter, widget);
    }
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                                   const QWidget* widget) const {
    const Theme theme(option->palette);
    const auto partOf = [&](SubControl part) { return QRectF(proxy()->subControlRect(control, option, part, widget)); };
    if (control == CC_ComboBox) {
        QStyleOptionComplex closed = *option;
        closed.state.setFlag(State_On, false);
        drawButton(*painter, closed, widget, false);
        paintSymbol(*painter, Symbol::Down, partOf(SC_ComboBoxArrow).adjusted(2, 0, -4, 0), theme.faintText);
    } else if (control == CC_SpinBox) {
        drawField(*painter, *option);
        paintSymbol(*painter, Symbol::Up, partOf(SC_SpinBoxUp), theme.faintText);
        paintSymbol(*painter, Symbol::Down, partOf(SC_SpinBoxDown), theme.faintText);
    } else if (control == CC_ScrollBar) {
        painter->fillRect(option->rect, theme.canvas);
        const QColor thumb = mix(theme.canvas, theme.text, 0.25F + (2 * emphasisOf(*option)));
        drawRounded(*painter, partOf(SC_ScrollBarSlider).adjusted(2, 2, -2, -2), thumb, thumb, 3);
    } else {
        QProxyStyle::drawComplexControl(control, option, painter, widget);
    }
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& size,
                                  const QWidget* widget) const {
    const QSize usual = QProxyStyle::sizeFromContents(type, option, size, widget);
    switch (type) {
    case CT_PushButton: return {std::max(usual.width(), size.width() + (3 * gridStep)), controlHeight};
    case CT_ComboBox: return {usual.width() + gridStep, controlHeight};
    case CT_LineEdit:
    case CT_SpinBox:
    case CT_TabBarTab: return {usual.width(), controlHeight};
    case CT_ItemViewItem:
    case CT_HeaderSection: return usual.expandedTo({0, rowHeight});
    default: return usual;
    }
}

QRect FlatStyle::subElementRect(SubElement element, const QStyleOption* option, const QWidget* widget) const {
    const QRect usual = QProxyStyle::subElementRect(element, option, widget);
    const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option);
    const bool isFramedField = element == SE_LineEditContents && frame && frame->lineWidth > 0;
    return isFramedField ? usual.adjusted(gridStep / 2, 0, -gridStep / 2, 0) : usual;
}

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const {
    switch (metric) {
    case PM_ScrollBarExtent: return 10;
    case PM_HeaderMargin: return 6;
    case PM_FocusFrameHMargin: return 5; // Item views pad their text by this.
    case PM_SplitterWidth: return 1;
    case PM_TabBarTabShiftVertical: return 0;
    case PM_LayoutHorizontalSpacing:
    case PM_LayoutVerticalSpacing: return gridStep;
    default: return QProxyStyle::pixelMetric(metric, option, widget);
    }
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* returned) const {
    if (hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_EtchDisabledText)
        return 0;
    return QProxyStyle::styleHint(hint, option, widget, returned);
}

QIcon FlatStyle::standardIcon(StandardPixmap which, const QStyleOption* option, const QWidget* widget) const {
    if (which == SP_LineEditClearButton)
        return iconOf(Symbol::Close);
    if (which == SP_MessageBoxQuestion || which == SP_MessageBoxWarning)
        return iconOf(Symbol::Caution);
    return QProxyStyle::standardIcon(which, option, widget);
}

} // namespace halfscope::ui
