#pragma once

#include "ui/widgets/qt_text.h"

#include <QPalette>

namespace halfscope::ui {

/// Builds rich text from headings and rows. What is passed as `markup` must be escaped already.
class Html {
public:
    explicit Html(const QPalette& palette) : m_faint(palette.placeholderText().color().name()) {}

    void title(const QString& markup) { paragraph("<big><b>" + markup + "</b></big>", 0); }
    void heading(const QString& markup) { paragraph("<b>" + markup + "</b>", 12); }

    void paragraph(const QString& markup, int marginTop = 4) {
        closeTable();
        m_text += QString("<p style='margin-top:%1px; margin-bottom:0'>").arg(marginTop) + markup + "</p>";
    }

    void row(const QString& nameMarkup, const QString& markup) {
        if (!std::exchange(m_isInTable, true))
            m_text += "<table style='margin-top:4px' cellspacing='0' cellpadding='1'>";
        m_text += "<tr><td style='padding-right:10px; white-space:nowrap'>" + faint(nameMarkup) + "</td><td>" + markup +
                  "</td></tr>";
    }

    [[nodiscard]] QString faint(const QString& markup) const {
        return "<span style='color:" + m_faint + "'>" + markup + "</span>";
    }

    [[nodiscard]] static QString link(const QString& address, const QString& markup) {
        return "<a style='text-decoration:none' href='" + address + "'>" + markup + "</a>";
    }

    QString finish() {
        closeTable();
        return m_text;
    }

private:
    void closeTable() {
        if (std::exchange(m_isInTable, false))
            m_text += "</table>";
    }

    QString m_faint;
    QString m_text;
    bool m_isInTable = false;
};

} // namespace halfscope::ui
