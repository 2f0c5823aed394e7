#include "app/cli/commands.h"

#include "core/base/text.h"
#include "core/placement/kernel_table.h"
#include "core/placement/placement.h"

namespace halfscope::cli {
namespace {

void report(const Model& model, const Placement& placement, bool isPlanned, Console& console) {
    Json nodes = Json::array();
    std::vector<std::vector<std::string>> fallbacks;
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        const std::string reason = explain(model, placement, id);
        nodes.push_back({{"name", node.name},
                         {"id", node.id},
                         {"op", node.op},
                         {"device", deviceOf(placement.sites[id])},
                         {"reason", reason}});
        if (isFallback(placement.sites[id]))
            fallbacks.push_back({"", printable(node.op), node.id + ": " + reason});
    }
    Json copies = Json::array();
    for (const Copy& copy : placement.copies)
        copies.push_back({{"tensor", model.values[copy.value].id}, {"to", copy.isToCuda ? "cuda" : "cpu"}});

    const auto count = [&](Site site) { return static_cast<std::size_t>(std::ranges::count(placement.sites, site)); };
    console.result({{"nodes", nodes}, {"copies", copies}, {"runtime_version", KernelTable::release}},
                   std::format("Predicted for the model {}, on ONNX Runtime {} with graph optimization off\n",
                               isPlanned ? "as planned" : "as it is", KernelTable::release) +
                       formatTable({{"On CUDA", formatCount(count(Site::Cuda) + count(Site::Expanded))},
                                    {"Shape work on the CPU", formatCount(count(Site::ShapeWork))},
                                    {"Copies between them", formatCount(copies.size())},
                                    {"Fallbacks to the CPU", formatCount(fallbacks.size())}}) +
                       formatTable(fallbacks));
}

} // namespace

Result<> runPlace(const Arguments& arguments, Console& console) {
    if (arguments.hasPlanFlags) {
        HS_ASSIGN(const Planned planned, loadPlan(arguments, console));
        report(planned.plan->model(), predictPlacement(planned.plan->model(), planned.plan.get()), true, console);
        return {};
    }
    HS_ASSIGN(const SubjectPtr subject, loadSubject(arguments.model, console.job()));
    console.warn(subject->model->notices);
    report(*subject->model, predictPlacement(*subject->model, nullptr), false, console);
    return {};
}

} // namespace halfscope::cli
