// Answers layout requests, one a line, until its input ends.
// It is a process of its own so that a hang or crash in Graphviz cannot take the window with it.

#include "app/layout/dot_layout.h"

#include <iostream>

int main() try {
    using namespace halfscope;
    std::ios::sync_with_stdio(false);
    const DotLayout dot;
    for (std::string line; std::getline(std::cin, line);) {
        const Result<Columns> layout =
            decodeRowGraph(line).and_then([&](const RowGraph& graph) { return dot.run(graph); });
        if (!layout) {
            std::cerr << layout.error().message << '\n';
            return 1;
        }
        std::cout << encode(*layout) << '\n' << std::flush;
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
