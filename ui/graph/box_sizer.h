#pragma once

#include "ui/graph/scene.h"

#include <QFontMetricsF>
#include <QHash>

namespace halfscope::ui {

/// Works out the size and the stubs of the boxes that are not open.
class BoxSizer {
public:
    explicit BoxSizer(const BoxStyle& style) : m_titles(style.title), m_details(style.detail), m_stubs(style.edge) {}

    /// All boxes of the scene must have their forms.
    void measure(Scene& scene, ItemId id);
    /// From a group's left border to the end of its title.
    double titleRoom(const Item& item);

private:
    class TextWidths {
    public:
        explicit TextWidths(const QFont& font) : m_metrics(font) {}

        double of(const QString& text);

    private:
        QFontMetricsF m_metrics;
        QHash<QString, double> m_widths;
    };

    TextWidths m_titles;
    TextWidths m_details;
    TextWidths m_stubs;
};

} // namespace halfscope::ui
