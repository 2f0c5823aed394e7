#pragma once

#include "core/base/formatted.h"

#include <string>
#include <string_view>
#include <unordered_map>

namespace halfscope {

/// Hands out names that nothing has yet.
class UniqueNames {
public:
    /// Whether the name was still free.
    bool reserve(std::string_view name) { return m_lastSuffix.emplace(name, 1).second; }

    /// `wanted`, or else `wanted` with the first free number after `separator`.
    std::string claim(const std::string& wanted, std::string_view separator = "_") {
        std::string name = wanted;
        while (!reserve(name))
            name = formatted("{}{}{}", wanted, separator, ++m_lastSuffix[wanted]);
        return name;
    }

private:
    std::unordered_map<std::string, int> m_lastSuffix;
};

} // namespace halfscope
