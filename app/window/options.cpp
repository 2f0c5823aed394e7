#include "app/window/options.h"

#include <CLI/CLI.hpp>

namespace halfscope {

std::variant<WindowOptions, int> parseWindowOptions(int count, char** values) {
    constexpr int largestSide = 16384;
    WindowOptions options;
    CLI::App app("Shows an ONNX model, and what overflows in float16.", "halfscope");
    app.allow_windows_style_options(false); // The names of nodes start with a slash.
    app.set_version_flag("--version", "halfscope " HALFSCOPE_VERSION);
    app.add_option("PATH", options.paths, "A model, a pipeline's folder or a project")->type_name("");
    app.add_flag("--sample", options.opensSample, "Open the built-in sample");
    app.add_option("--profile", options.profile, "Ranges to show")->type_name("FILE");
    app.add_option("--color", options.color, "What the colours mean")
        ->check(CLI::IsMember({"risk", "placement", "precision", "op"}));
    app.add_option("--reveal", options.reveal, "Go to a node, by id or name, or to a scope")->type_name("NODE");
    app.add_option("--snapshot", options.snapshot, "Save the window as PNG once it is drawn, then exit")
        ->type_name("FILE");
    const auto setSize = [&](const std::string& text) {
        std::istringstream stream(text);
        auto& [width, height] = options.size.emplace();
        char separator = 0;
        stream >> width >> separator >> height;
        if (stream.fail() || !stream.eof() || separator != 'x' || std::min(width, height) < 1 ||
            std::max(width, height) > largestSide)
            throw CLI::ValidationError("--size", "expected WIDTHxHEIGHT, such as 1366x768");
    };
    app.add_option_function<std::string>("--size", setSize, "The window's size")->type_name("WxH");
    try {
        app.parse(count, app.ensure_utf8(values));
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    }
    return options;
}

} // namespace halfscope
