#include "core/compare/model_changes.h"

#include "core/base/text.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

/// The inputs or the outputs of a model, as it declares them.
struct DeclaredEnds {
    const Model& model;
    std::vector<ValueId> order;
    std::map<ValueId, const onnx::TypeProto*> types;

    DeclaredEnds(const Model& declaring, bool areInputs) : model(declaring) {
        const Graph& graph = model.graphs[mainGraph];
        const std::vector<ValueId>& ends = areInputs ? graph.inputs : graph.outputs;
        for (int slot = 0; std::cmp_less(slot, ends.size()); ++slot) {
            if (areInputs && !model.values[ends[slot]].canBeFed)
                continue;
            order.push_back(ends[slot]);
            types[ends[slot]] = &(areInputs ? graph.proto->input(slot) : graph.proto->output(slot)).type();
        }
    }

    [[nodiscard]] const std::string& idOf(ValueId end) const { return model.values[end].id; }
};

void compareEnd(const onnx::TypeProto& first, const onnx::TypeProto& second, const std::string& what,
                std::optional<ElementType> planned, std::vector<Detail>& details) {
    const ValueType before = valueTypeOf(first);
    ValueType after = valueTypeOf(second);
    after.element = planned.value_or(after.element);
    const bool isRetyped = describeType(before) != describeType(after);
    if (isRetyped)
        details.push_back({Change::Retyped, what, fromTo(describeType(before), describeType(after))});
    if (before.shape != after.shape)
        details.push_back({Change::Changed, what, fromTo(describeShape(before.shape), describeShape(after.shape))});
    if (!isRetyped && !before.isTensor() && first.SerializeAsString() != second.SerializeAsString())
        details.push_back({Change::Changed, what, "holds another type or shape"});
}

void compareEnds(const DeclaredEnds& first, const DeclaredEnds& second, std::span<const ValuePair> pairs,
                 std::string_view noun, const std::map<ValueId, ElementType>& planned, std::vector<Detail>& details) {
    std::multiset<ValueId> lost(first.order.begin(), first.order.end());
    std::multiset<ValueId> gained(second.order.begin(), second.order.end());
    std::vector<ValueId> orderBefore;
    for (const auto& [before, after] : pairs) {
        lost.extract(before);
        gained.extract(after);
        orderBefore.push_back(after);
        const std::string what = formatted("{} {}", noun, first.idOf(before));
        if (first.idOf(before) != second.idOf(after))
            details.push_back({Change::Changed, what, "is now named " + second.idOf(after)});
        compareEnd(*first.types.at(before), *second.types.at(after), what,
                   planned.contains(after) ? std::optional(planned.at(after)) : std::nullopt, details);
    }
    for (const ValueId end : lost)
        details.push_back({Change::Removed, formatted("{} {}", noun, first.idOf(end))});
    for (const ValueId end : gained)
        details.push_back({Change::Added, formatted("{} {}", noun, second.idOf(end))});

    std::vector<ValueId> orderAfter = second.order;
    std::erase_if(orderAfter, [&](ValueId end) { return gained.contains(end); });
    if (orderBefore != orderAfter)
        details.push_back({Change::Changed, formatted("{}s", noun), "are in another order"});
}

using Entries = std::map<std::string, std::string>;

Entries entriesOf(const onnx::ModelProto& model) {
    Entries entries{{"IR version", std::to_string(model.ir_version())}};
    for (const auto& [domain, version] : opsetsOf(model))
        entries["opset " + (domain.empty() ? "ai.onnx" : printable(domain))] = std::to_string(version);
    for (const auto& entry : model.metadata_props())
        entries["metadata " + printable(entry.key())] += entry.value();
    return entries;
}

std::string abridged(const std::string& text) {
    constexpr std::size_t longest = 40;
    return text.size() > longest ? formatBytes(text.size()) + " of text" : printable(text);
}

void compareEntries(const Entries& first, const Entries& second, std::vector<Detail>& details) {
    for (const auto& [key, before] : first) {
        if (const auto after = second.find(key); after == second.end())
            details.push_back({Change::Removed, key, abridged(before)});
        else if (before != after->second)
            details.push_back({Change::Changed, key, fromTo(abridged(before), abridged(after->second))});
    }
    for (const auto& [key, after] : second)
        if (!first.contains(key))
            details.push_back({Change::Added, key, abridged(after)});
}

} // namespace

std::vector<Detail> compareDeclarations(const Model& first, const Model& second, const EndTypes& ofSecond) {
    std::vector<Detail> details;
    compareEnds({first, true}, {second, true}, pairInputs(first, second), "input", ofSecond.inputs, details);
    compareEnds({first, false}, {second, false}, pairOutputs(first, second), "output", ofSecond.outputs, details);
    compareEntries(entriesOf(first.file->proto()), entriesOf(second.file->proto()), details);
    return details;
}

} // namespace halfscope
