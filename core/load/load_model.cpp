#include "core/load/load_model.h"

#include "core/base/text.h"
#include "core/inference/infer_types.h"
#include "core/load/graph_index.h"
#include "core/load/identity.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/ops/runtime_schemas.h"

#include <onnx/onnx_pb.h>

#include <future>

namespace halfscope {
namespace {

/// Gives every numeric Constant the same form, a `value` tensor.
void normalizeConstant(onnx::NodeProto& node) {
    const onnx::AttributeProto given = node.attribute(0);
    const bool isFloats = given.name() == "value_float" || given.name() == "value_floats";
    if (!isFloats && given.name() != "value_int" && given.name() != "value_ints")
        return;
    node.clear_attribute();
    onnx::TensorProto& tensor = addTensorAttribute(node, "value");
    tensor.set_data_type(isFloats ? onnx::TensorProto::FLOAT : onnx::TensorProto::INT64);
    if (given.name().ends_with('s')) {
        tensor.add_dims(isFloats ? given.floats_size() : given.ints_size());
        *tensor.mutable_float_data() = given.floats();
        *tensor.mutable_int64_data() = given.ints();
    } else if (isFloats) {
        tensor.add_float_data(given.f());
    } else {
        tensor.add_int64_data(given.i());
    }
}

void normalizeConstants(onnx::GraphProto& graph) {
    for (auto& node : *graph.mutable_node()) {
        const bool isConstant = node.op_type() == "Constant" && canonicalDomain(node.domain()).empty();
        if (isConstant && node.attribute_size() == 1 && !node.attribute(0).has_t())
            normalizeConstant(node);
        forEachBody(node, normalizeConstants);
    }
}

} // namespace

Result<ModelPtr> loadModel(const std::filesystem::path& path, const JobContext& job) {
    job.report("Reading the graph");
    // onnx registers all its schemas when the first is asked for, which takes as long as reading a large graph.
    const std::future<void> registering = std::async([] { findSchema("", "Identity", 1); });
    HS_ASSIGN(const std::shared_ptr<ModelFile> file, ModelFile::read(path, job));
    registering.wait();
    return buildModel(file, job);
}

Result<ModelPtr> buildModel(const std::shared_ptr<ModelFile>& file, const JobContext& job) {
    HS_ASSIGN(const InlinedCalls inlined,
              within("cannot read " + file->path().string(), inlineFunctions(file->proto())));
    normalizeConstants(*file->proto().mutable_graph());

    auto model = std::make_shared<Model>();
    model->file = file;
    model->notices = file->store().problems();
    indexGraphs(*model, inlined);
    // Ids and types are separate fields, and neither is made from the other.
    std::future<void> naming = std::async([&model] {
        assignIds(*model);
        model->fingerprint = structureFingerprint(*model);
    });
    if (!model->defect.empty())
        model->notices.push_back("the graph is broken: " + model->defect);

    job.report("Inferring types and shapes");
    HS_TRY(inferTypes(*model, job));
    naming.get();
    return model;
}

Result<> requireSound(const Model& model) {
    if (!model.defect.empty())
        return fail("{}: the graph is broken: {}. Export the model again", model.file->path().string(), model.defect);
    return {};
}

Result<> requireComplete(const Model& model) {
    HS_TRY(requireSound(model));
    if (const auto& problems = model.file->store().problems(); !problems.empty())
        return fail("{}: {}. Put the whole data files beside the model, or export it again",
                    model.file->path().string(), join(problems, "; "));
    return {};
}

} // namespace halfscope
