#pragma once

#include <QString>

#include <algorithm>
#include <filesystem>
#include <string_view>

namespace halfscope::ui {

inline QString toQt(std::string_view text) {
    return QString::fromUtf8(text);
}

inline QString pathToQt(const std::filesystem::path& path) {
    return toQt(path.string());
}

inline std::filesystem::path toPath(const QString& path) {
    return path.toStdString();
}

/// For rich text, so that a name such as "<b>" stays a name.
inline QString escaped(std::string_view text) {
    return toQt(text).toHtmlEscaped();
}

/// Tool tips guess at their format, so plain text must be marked up too.
inline QString plainToolTip(const QString& text) {
    return "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

/// For menus, tabs and buttons, where '&' marks a shortcut.
inline QString withoutMnemonics(const QString& text) {
    return QString(text).replace('&', "&&");
}

/// A message of the core as a sentence. A path or name at its start keeps its case.
inline QString sentence(std::string_view message) {
    QString text = toQt(message);
    const qsizetype wordEnd = text.indexOf(' ');
    if (wordEnd > 0 && std::ranges::all_of(text.first(wordEnd), [](QChar letter) { return letter.isLetter(); }))
        text[0] = text[0].toUpper();
    return text.isEmpty() || text.endsWith('.') || text.endsWith('?') ? text : text + '.';
}

} // namespace halfscope::ui
