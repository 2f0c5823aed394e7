#pragma once

#include "core/precision/subject.h"

#include <QTemporaryDir>

#include <filesystem>
#include <stdexcept>

namespace halfscope::test {

/// The value, or an exception that fails the test with the error's message.
template <typename T>
T must(Result<T> result) {
    if (!result)
        throw std::runtime_error(result.error().message);
    if constexpr (!std::is_void_v<T>)
        return std::move(*result);
}

std::filesystem::path skeleton(const std::string& name);
std::filesystem::path testData(const std::string& name);

/// A folder that goes when the test ends.
class Scratch {
public:
    [[nodiscard]] std::filesystem::path path(const std::string& name = "") const;

    /// Saves a graph in ONNX's text format, at opset 17.
    std::filesystem::path write(const std::string& graph, const std::string& name = "model.onnx") const;
    [[nodiscard]] SubjectPtr load(const std::string& graph) const { return must(loadSubject(write(graph))); }

private:
    QTemporaryDir m_folder;
};

} // namespace halfscope::test
