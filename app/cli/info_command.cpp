#include "app/cli/command.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/load/summary.h"
#include "core/model/model_file.h"

namespace halfscope::cli {
namespace {

Json shapeToJson(const std::optional<Shape>& shape) {
    if (!shape)
        return {};
    Json dims = Json::array();
    for (const Dim& dim : *shape) {
        if (dim.isFixed())
            dims.push_back(dim.size);
        else
            dims.push_back(dim.symbol.empty() ? Json() : Json(dim.symbol));
    }
    return dims;
}

Json portsToJson(const std::vector<Port>& ports) {
    Json list = Json::array();
    for (const Port& port : ports)
        list.push_back(
            {{"name", port.name}, {"type", describeType(port.type)}, {"shape", shapeToJson(port.type.shape)}});
    return list;
}

std::string portsToText(std::string_view heading, const std::vector<Port>& ports) {
    std::vector<std::vector<std::string>> rows;
    rows.reserve(ports.size());
    for (const Port& port : ports)
        rows.push_back({"", printable(port.name), describeType(port.type), describeShape(port.type.shape)});
    return formatted("\n{}\n{}", heading, formatTable(rows));
}

std::string opsToText(const Summary& summary) {
    std::vector<std::pair<std::string, std::size_t>> ops(summary.ops.begin(), summary.ops.end());
    std::ranges::stable_sort(ops, std::greater(), [](const auto& op) { return op.second; });
    std::vector<std::vector<std::string>> rows;
    rows.reserve(ops.size());
    for (const auto& [op, count] : ops)
        rows.push_back({"", op, formatCount(count)});
    return "\nOperators\n" + formatTable(rows);
}

class InfoCommand final : public Command {
public:
    void addFlags(Flags& flags) override { flags.addFile("MODEL", m_model, "An .onnx file").required(); }

    Result<> run(Console& console) override {
        HS_ASSIGN(const auto file, ModelFile::read(m_model, console.job()));
        const Summary summary = summarize(*file);
        console.warn(file->store().problems());
        console.result({{"nodes", summary.nodes},
                        {"weight_bytes", summary.weightBytes},
                        {"ops", summary.ops},
                        {"opsets", summary.opsets},
                        {"ir_version", summary.irVersion},
                        {"producer", summary.producer},
                        {"inputs", portsToJson(summary.inputs)},
                        {"outputs", portsToJson(summary.outputs)}},
                       formatTable({{"Nodes", formatCount(summary.nodes)},
                                    {"Weights", formatBytes(summary.weightBytes)},
                                    {"Opsets", describeOpsets(summary)},
                                    {"Producer", summary.producer}}) +
                           portsToText("Inputs", summary.inputs) + portsToText("Outputs", summary.outputs) +
                           opsToText(summary));
        return {};
    }

private:
    std::filesystem::path m_model;
};

} // namespace

CommandPtr makeInfoCommand() {
    return std::make_unique<InfoCommand>();
}

} // namespace halfscope::cli
