#include "ui/widgets/icons.h"

#include "ui/widgets/theme.h"

#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>
#include <QSvgRenderer>

namespace halfscope::ui {
namespace {

/// SVG path data on a grid of 16.
QString strokesOf(Symbol symbol) {
    const QString ring = "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 1 0 0-13";
    switch (symbol) {
    case Symbol::Tick: return "M4 8.4l2.7 2.7L12 5.2";
    case Symbol::Dash: return "M4.5 8h7";
    case Symbol::Close: return "M4.8 4.8l6.4 6.4m0-6.4l-6.4 6.4";
    case Symbol::Up: return "M4 10l4-4l4 4";
    case Symbol::Down: return "M4 6l4 4l4-4";
    case Symbol::Undo: return "M5.5 3L2.5 6l3 3M2.5 6h7a3.6 3.6 0 0 1 0 7.2H6";
    case Symbol::Redo: return "M10.5 3l3 3l-3 3M13.5 6h-7a3.6 3.6 0 0 0 0 7.2H10";
    case Symbol::Find: return "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9M10.4 10.4l3.1 3.1";
    case Symbol::Compare: return "M6 3.5H2.5v9H6M10 3.5h3.5v9H10M8 1.5v13";
    case Symbol::Settings: return "M2 4.5h7m4 0h1M11 2.5v4M2 11.5h1m4 0h7M5 9.5v4";
    case Symbol::More: return "M3.2 7.6v.8m.5-.8v.8M7.75 7.6v.8m.5-.8v.8M12.3 7.6v.8m.5-.8v.8";
    case Symbol::Unknown: return ring + "M6.1 6.3a1.9 1.9 0 1 1 2.7 1.7c-.6.3-.8.6-.8 1.2M8 11.3v.1";
    case Symbol::Waiting: return ring + "M8 4.6V8l2.3 1.6";
    case Symbol::Caution: return "M8 2L1.5 13.5h13zM8 6.5v3M8 11.5v.1";
    case Symbol::Good: return ring + "M5.2 8.3l2 2l3.6-4.2";
    case Symbol::Broken: return "M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3zM5.8 5.8l4.4 4.4m0-4.4l-4.4 4.4";
    }
    return {};
}

class SymbolEngine final : public QIconEngine {
public:
    explicit SymbolEngine(Symbol symbol) : m_symbol(symbol) {}

    [[nodiscard]] QIconEngine* clone() const override { return new SymbolEngine(m_symbol); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override {
        const Theme theme(QGuiApplication::palette());
        paintSymbol(*painter, m_symbol, rect, mix(theme.canvas, theme.text, mode == QIcon::Disabled ? 0.3F : 0.8F));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap picture(size);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        paint(&painter, picture.rect(), mode, state);
        return picture;
    }

private:
    Symbol m_symbol;
};

} // namespace

void paintSymbol(QPainter& painter, Symbol symbol, const QRectF& area, const QColor& color) {
    QSvgRenderer drawing(QString(R"(<svg viewBox="0 0 16 16"><path d="%1" fill="none" stroke="%2" stroke-width="1.4"
                                    stroke-linecap="round" stroke-linejoin="round"/></svg>)")
                             .arg(strokesOf(symbol), color.name())
                             .toUtf8());
    const double side = std::min(area.width(), area.height());
    drawing.render(&painter, QRectF(area.center() - QPointF(side / 2, side / 2), QSizeF(side, side)));
}

QIcon iconOf(Symbol symbol) {
    return QIcon(new SymbolEngine(symbol));
}

} // namespace halfscope::ui
