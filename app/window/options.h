#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace halfscope {

struct WindowOptions {
    std::vector<std::string> paths;
    bool opensSample = false;
    std::string profile;
    std::string color;
    std::string reveal;
    std::string snapshot;
    std::optional<std::pair<int, int>> size;
};

/// An exit code if there is nothing left to do, because help or a usage error was printed.
std::variant<WindowOptions, int> parseWindowOptions(int count, char** values);

} // namespace halfscope
