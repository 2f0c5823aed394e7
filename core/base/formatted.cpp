#include "core/base/formatted.h"

namespace halfscope {

std::string formatErased(std::string_view pattern, std::format_args arguments) {
    return std::vformat(pattern, arguments);
}

} // namespace halfscope
