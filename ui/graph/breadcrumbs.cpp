#include "ui/graph/breadcrumbs.h"

#include "ui/graph/overlay.h"
#include "ui/widgets/html.h"

namespace halfscope::ui {

Breadcrumbs::Breadcrumbs(GraphView& view) : QLabel(&view), m_view(view) {
    setAccessibleName("Breadcrumbs");
    setTextFormat(Qt::RichText);
    setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    setAttribute(Qt::WA_NoMousePropagation);
    setContentsMargins(gridStep, 0, gridStep, 0);
    hide();
    connect(&view, &GraphView::lookChanged, this, &Breadcrumbs::refresh);
    connect(this, &QLabel::linkActivated, this, [this](const QString& link) {
        const ItemId item{link.toUInt()};
        m_view.document().selection().selectItems(item == rootItem ? std::vector<ItemId>() : std::vector{item},
                                                  Selection::Reveal::Yes);
        if (item == rootItem)
            m_view.fit();
    });
}

void Breadcrumbs::refresh() {
    Document& document = m_view.document();
    const std::vector<ItemId>& items = document.selection().current().items;
    setVisible(!items.empty());
    if (items.empty())
        return;
    const Outline& outline = *document.analysis().outline;
    QStringList crumbs;
    for (ItemId item = items.front(); item != none<ItemId>; item = outline.items[item].parent) {
        const QString title =
            item == rootItem ? pathToQt(document.project().model.filename()) : titleOf(outline.items[item]);
        if (std::ranges::all_of(items, [&](ItemId other) { return outline.contains(item, other); }))
            crumbs.prepend(Html::link(QString::number(static_cast<std::uint32_t>(item)), title.toHtmlEscaped()));
    }
    clear(); // Or the same text would keep the last theme's link colour.
    // The innermost crumbs matter most, so those after the first give way.
    const int room = m_view.width() - (2 * gridStep);
    const auto fits = [&] {
        setText(crumbs.join(" › "));
        return sizeHint().width() <= room;
    };
    for (bool isCut = false; !fits() && crumbs.size() > 3; isCut = true) {
        crumbs.removeAt(isCut ? 2 : 1);
        if (!isCut)
            crumbs.insert(1, "…");
    }
    setGeometry(gridStep, gridStep, std::min(sizeHint().width(), room), rowHeight);
}

void Breadcrumbs::paintEvent(QPaintEvent* event) {
    paintOverlayGround(*this);
    QLabel::paintEvent(event);
}

} // namespace halfscope::ui
