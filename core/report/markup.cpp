#include "core/report/markup.h"

#include "core/base/text.h"

#include <re2/re2.h>

namespace halfscope {

std::string asMarkup(std::string_view text) {
    std::string markup;
    for (const char letter : printable(text)) {
        switch (letter) {
        case '&': markup += "&amp;"; break;
        case '<': markup += "&lt;"; break;
        case '>': markup += "&gt;"; break;
        case '"': markup += "&quot;"; break;
        case '\'': markup += "&#39;"; break;
        default: markup += letter;
        }
    }
    // These would turn the rest of the line around.
    static const RE2 directionMarks(R"([\x{202A}-\x{202E}\x{2066}-\x{2069}])");
    RE2::GlobalReplace(&markup, directionMarks, "&#xFFFD;");
    return markup;
}

} // namespace halfscope
