#include "core/base/digest.h"

#include "core/base/formatted.h"

#include <xxhash.h>

namespace halfscope {

std::string digestOf(std::string_view bytes) {
    return formatted("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

} // namespace halfscope
