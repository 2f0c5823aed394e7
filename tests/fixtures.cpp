#include "tests/fixtures.h"

#include "core/base/staged_file.h"

#include <onnx/defs/parser.h>

namespace halfscope::test {

namespace fs = std::filesystem;

fs::path skeleton(const std::string& name) {
    return fs::path(SKELETONS) / (name + ".onnx");
}

fs::path testData(const std::string& name) {
    return fs::absolute(TEST_DATA) / name; // Under Wine, this adds the drive.
}

fs::path Scratch::path(const std::string& name) const {
    return m_folder.filePath(QString::fromStdString(name)).toStdString();
}

fs::path Scratch::write(const std::string& graph, const std::string& name) const {
    onnx::ModelProto model;
    const std::string text = R"(<ir_version: 8, opset_import: ["": 17, "local": 1]>)" + graph;
    if (const auto status = onnx::OnnxParser::Parse(model, text.c_str()); !status.IsOK())
        throw std::runtime_error(status.ErrorMessage());
    fs::create_directories(path(name).parent_path());
    must(writeWholeFile(path(name), model.SerializeAsString()));
    return path(name);
}

} // namespace halfscope::test
