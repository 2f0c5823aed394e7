#include "core/load/summary.h"

#include "core/base/text.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

#include "core/base/formatted.h"
#include <unordered_set>

namespace halfscope {

Summary summarize(const ModelFile& file) {
    const onnx::ModelProto& model = file.proto();
    const onnx::GraphProto& graph = model.graph();
    Summary summary{.nodes = static_cast<std::size_t>(graph.node_size()),
                    .weightBytes = file.store().totalBytes(),
                    .irVersion = model.ir_version(),
                    .producer = printable(trimmed(model.producer_name() + " " + model.producer_version()))};
    for (const auto& [domain, version] : opsetsOf(model))
        summary.opsets[domain.empty() ? "ai.onnx" : printable(domain)] = version;
    for (const auto& node : graph.node())
        ++summary.ops[printable(node.op_type())];

    std::unordered_set<std::string_view> initializers;
    for (const auto& tensor : graph.initializer())
        initializers.insert(tensor.name());
    for (const auto& input : graph.input())
        if (!initializers.contains(input.name()))
            summary.inputs.push_back({input.name(), valueTypeOf(input.type())});
    for (const auto& output : graph.output())
        summary.outputs.push_back({output.name(), valueTypeOf(output.type())});
    return summary;
}

std::string describeOpsets(const Summary& summary) {
    std::vector<std::string> opsets;
    opsets.reserve(summary.opsets.size());
    for (const auto& [domain, version] : summary.opsets)
        opsets.push_back(formatted("{} {}", domain, version));
    return join(opsets, ", ");
}

} // namespace halfscope
