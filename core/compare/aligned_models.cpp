#include "core/compare/aligned_models.h"

#include "core/export/rename_values.h"
#include "core/inputs/sample_source.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/rewrite/model_copy.h"

namespace halfscope {
namespace {

Result<ModelPtr> rebuilt(const Model& model, ModelCopy& copy, const JobContext& job) {
    const std::shared_ptr<ModelFile> file = model.file->derive({});
    file->proto() = copy.proto();
    return buildModel(file, job);
}

Result<ModelPtr> withPairedOutputs(const ModelPtr& model, const std::vector<ValuePair>& outputs,
                                   const JobContext& job) {
    const std::vector<ValueId>& all = model->graphs[mainGraph].outputs;
    if (outputs.size() == all.size())
        return model;
    ModelCopy copy(*model);
    for (auto slot = static_cast<int>(all.size()); slot-- > 0;)
        if (std::ranges::find(outputs, all[slot], &ValuePair::first) == outputs.end())
            copy.graph(mainGraph).mutable_output()->DeleteSubrange(slot, 1);
    return rebuilt(*model, copy, job);
}

/// One in another layout has the same elements in other places.
bool mayHaveOneShape(const ValueType& first, const ValueType& second) {
    const auto mayBeEqual = [](const Dim& one, const Dim& other) {
        return !one.isFixed() || !other.isFixed() || one.size == other.size;
    };
    return !first.shape || !second.shape || std::ranges::equal(*first.shape, *second.shape, mayBeEqual);
}

IdVector<ValueId, std::string> alignedNames(const Difference& difference) {
    const Model& first = *difference.first;
    const Model& second = *difference.second;
    IdVector<ValueId, std::string> names(second.values.size());
    IdVector<ValueId, bool> isGiven(first.values.size());
    const auto give = [&](ValueId from, ValueId to) {
        if (names[to].empty() && !std::exchange(isGiven[from], true))
            names[to] = first.values[from].name;
    };
    for (const auto& ends : {pairInputs(first, second), pairOutputs(first, second)})
        for (const auto& [from, to] : ends)
            give(from, to);
    for (const ValueId to : second.values.ids()) {
        const ValueId from = difference.pairing.ofSecond.values[to];
        if (from != none<ValueId> && mayHaveOneShape(first.values[from].type, second.values[to].type) &&
            difference.pairing.ofFirst.graphs[first.values[from].graph] == second.values[to].graph)
            give(from, to);
    }
    UniqueNames taken;
    for (const Value& value : first.values)
        taken.reserve(value.name);
    for (const ValueId id : second.values.ids())
        if (names[id].empty())
            names[id] = taken.claim(std::string(second.values[id].name));
    return names;
}

} // namespace

Result<AlignedModels> alignModels(const Difference& difference, const JobContext& job) {
    const Model& first = *difference.first;
    const Model& second = *difference.second;
    HS_TRY(requireComplete(first));
    HS_TRY(requireComplete(second));
    const std::vector<ValuePair> outputs = pairOutputs(first, second);
    if (outputs.empty())
        return fail("the models have no output in common, so their values cannot be compared");
    for (const ValueId input : neededInputs(second))
        if (!difference.pairing.ofSecond.has(input))
            return fail("{} needs the input '{}', which {} lacks, so they cannot be run on the same samples",
                        second.file->path().string(), second.values[input].id, first.file->path().string());

    ModelCopy copy(second);
    renameValues(second, copy, alignedNames(difference));
    UniqueNames taken;
    for (const Node& node : first.nodes)
        taken.reserve(node.name);
    // A node's name would pair its outputs whatever theirs are. But the ids in a body start with the owner's.
    for (const NodeId id : second.nodes.ids()) {
        const NodeId partner = difference.pairing.ofSecond.nodes[id];
        const bool isOwner = partner != none<NodeId> && !second.nodes[id].bodies.empty();
        copy.node(id).set_name(isOwner ? std::string(first.nodes[partner].name)
                                       : taken.claim(second.nodes[id].id, " #"));
    }
    AlignedModels aligned;
    HS_ASSIGN(aligned.first, withPairedOutputs(difference.first, outputs, job));
    HS_ASSIGN(aligned.second, rebuilt(second, copy, job));
    return aligned;
}

} // namespace halfscope
