#pragma once

// How commands declare their flags. Only flags.cpp sees CLI11, whose header takes longer to build than a command.

#include "core/base/result.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

namespace CLI {
class App;
class Option;
} // namespace CLI

namespace halfscope::cli {

class Flag {
public:
    explicit Flag(CLI::Option* option) : m_option(option) {}

    Flag required() const;
    /// What the help gives as its default.
    Flag usually(const std::string& value) const;
    Flag excludes(Flag other) const;
    Flag needs(Flag other) const;

private:
    CLI::Option* m_option;
};

/// A name without dashes is that of a positional argument.
class Flags {
public:
    /// A failure is wrong usage.
    using Take = std::function<Result<>(const std::string& value)>;

    explicit Flags(CLI::App& command) : m_command(command) {}

    /// Where addCommandLine() wants them. Null if it was not called.
    [[nodiscard]] std::vector<std::string>* commandLine() const { return m_commandLine; }

    /// The heading under which the help lists the flags that follow.
    void startGroup(const std::string& heading);

    Flag addSwitch(const std::string& name, bool& isOn, const std::string& help);
    Flag addSwitch(const std::string& name, const std::function<void()>& take, const std::string& help);
    Flag addText(const std::string& name, const std::string& placeholder, const Take& take, const std::string& help);
    Flag addRepeatable(const std::string& name, const std::string& placeholder, const Take& take,
                       const std::string& help);
    Flag addFile(const std::string& name, std::filesystem::path& path, const std::string& help);
    Flag addFiles(const std::string& name, std::vector<std::filesystem::path>& paths, const std::string& help);
    /// The words after "--", as they are.
    void addCommandLine(std::vector<std::string>& words, const std::string& help);
    Flag addNumber(const std::string& name, const std::function<Result<>(double)>& take, const std::string& help);
    Flag addCount(const std::string& name, std::uint64_t least, std::uint64_t most,
                  const std::function<void(std::uint64_t)>& take, const std::string& help);
    /// The first name is the default.
    Flag addOneOf(const std::string& name, const std::vector<std::string>& names,
                  const std::function<void(const std::string&)>& take, const std::string& help);

    template <typename T>
    Flag addChoice(const std::string& name, const std::vector<std::pair<std::string, T>>& choices,
                   const std::function<void(T)>& take, const std::string& help) {
        std::vector<std::string> names;
        std::ranges::transform(choices, std::back_inserter(names), &std::pair<std::string, T>::first);
        const auto choose = [choices, take](const std::string& chosen) {
            take(std::ranges::find(choices, chosen, &std::pair<std::string, T>::first)->second);
        };
        return addOneOf(name, names, choose, help);
    }

private:
    CLI::App& m_command;
    std::vector<std::string>* m_commandLine = nullptr;
};

/// Nothing unless all of the text is a number from 0 up.
template <typename T>
std::optional<T> countIn(std::string_view text) {
    T count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc() || end != text.data() + text.size() || std::cmp_less(count, 0))
        return {};
    return count;
}

/// For a flag that only keeps its value.
template <typename T>
auto storeIn(T& place) {
    return [&place](auto value) { place = static_cast<T>(value); };
}

} // namespace halfscope::cli
