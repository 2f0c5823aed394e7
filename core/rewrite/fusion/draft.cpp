#include "core/rewrite/fusion/draft.h"

#include "core/inference/preconditions.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include "core/ops/runtime_schemas.h"
#include "core/ops/schema_slots.h"
#include "core/rewrite/fusion/small_constants.h"
#include <onnx/onnx_pb.h>
#include <set>

namespace halfscope {
namespace {

void setAttribute(onnx::NodeProto& node, const Attributes::value_type& given) {
    const auto& [name, value] = given;
    if (const auto* number = std::get_if<std::int64_t>(&value))
        return setIntAttribute(node, name, *number);
    if (const auto* number = std::get_if<float>(&value))
        return setFloatAttribute(node, name, *number);
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    if (const auto* list = std::get_if<Integers>(&value)) {
        attribute.set_type(onnx::AttributeProto::INTS);
        attribute.mutable_ints()->Add(list->begin(), list->end());
    } else {
        attribute.set_type(onnx::AttributeProto::STRING);
        attribute.set_s(std::get<std::string>(value));
    }
}

std::set<ValueId> findShadowed(const Model& model) {
    std::set<ValueId> shadowed;
    if (model.graphs.size() == 1)
        return shadowed;
    std::map<std::pair<GraphId, std::string_view>, ValueId> byName;
    for (const ValueId id : model.values.ids())
        byName.emplace(std::pair(model.values[id].graph, model.values[id].name), id);
    for (const Value& value : model.values)
        for (GraphId outer = model.parentOf(value.graph); outer != none<GraphId>; outer = model.parentOf(outer))
            if (const auto found = byName.find({outer, value.name}); found != byName.end())
                shadowed.insert(found->second);
    return shadowed;
}

} // namespace

Draft::Draft(const Model& model)
    : source(model), nodes(model.nodes), values(model.values), numbers(evaluateSmallConstants(model)),
      rangeSources(model.values.size()), sourceOpset(opsetOf(model)), opset(sourceOpset),
      m_shadowed(findShadowed(model)) {
    for (const NodeId id : nodes.ids())
        histories.add({.anchor = id, .members = {id}});
    // Rules compute with axes and sizes, so they are shown none that could overflow.
    for (Node& node : nodes)
        node.schema = hasSensibleAttributes(node) ? node.schema : nullptr;
    for (Value& value : values) {
        m_names.reserve(value.name);
        if (value.type.shape)
            std::ranges::replace_if(*value.type.shape, [](const Dim& dim) { return dim.size > INT32_MAX; }, Dim());
    }
    const auto noteAxes = [&](ValueId id) {
        const Value& value = values[id];
        // An input that nothing reads may be fed anything.
        if (!value.type.isTensor() || !value.type.shape || value.constant || value.uses.empty())
            return;
        for (std::int64_t axis = 0; const Dim& dim : *value.type.shape) {
            if (!dim.isFixed() && dim.identity != 0)
                m_axesByIdentity[dim.identity].push_back({id, axis});
            ++axis;
        }
    };
    std::ranges::for_each(model.graphs[mainGraph].inputs, noteAxes);
    for (const Node& node : nodes)
        std::ranges::for_each(present(node.outputs), noteAxes);
}

std::optional<Draft::Axis> Draft::firstAxisOf(const Dim& size, NodeId reader) const {
    const auto found = m_axesByIdentity.find(size.identity);
    if (found == m_axesByIdentity.end())
        return {};
    for (const Axis& each : found->second) {
        const Value& value = values[each.value];
        const bool isInReach = value.graph == mainGraph || value.graph == nodes[reader].graph;
        if (value.producer == none<NodeId> || !isInReach) {
            if (isInReach)
                return each;
            continue;
        }
        const History& history = histories[value.producer];
        if (history.anchor >= histories[reader].anchor)
            break;
        // An owner's outputs come after its bodies, although its number does not.
        if (!history.isGone && nodes[value.producer].bodies.empty())
            return each;
    }
    return {};
}

Draft::~Draft() = default;

std::vector<NodeId> Draft::liveNodes() const {
    std::vector<std::pair<NodeId, NodeId>> placed;
    for (const NodeId id : nodes.ids())
        if (!histories[id].isGone)
            placed.emplace_back(histories[id].anchor, id);
    std::ranges::sort(placed);
    std::vector<NodeId> live;
    live.reserve(placed.size());
    for (const auto& [anchor, id] : placed)
        live.push_back(id);
    return live;
}

std::vector<NodeId> Draft::strandedBy(const Patch& patch) const {
    std::map<ValueId, std::ptrdiff_t> gained;
    std::set<ValueId> replaced;
    std::vector<ValueId> suspects;
    for (const Patch::NewNode& node : patch.nodes)
        for (const ValueId input : node.inputs)
            ++gained[input];
    for (const auto& [from, to] : patch.replaced) {
        replaced.insert(suspects.emplace_back(from));
        gained[to] += std::ssize(values[from].uses);
    }
    const auto isIdle = [&](ValueId id) {
        return id == none<ValueId> || replaced.contains(id) ||
               (!values[id].isGraphOutput && std::ssize(values[id].uses) + gained[id] == 0);
    };
    std::set<NodeId> stranded;
    while (!suspects.empty()) {
        const NodeId id = values[suspects.back()].producer;
        suspects.pop_back();
        if (id == none<NodeId> || !nodes[id].bodies.empty() || !nodes[id].schema ||
            !std::ranges::all_of(nodes[id].outputs, isIdle) || !stranded.insert(id).second)
            continue;
        for (const ValueId input : present(nodes[id].inputs))
            --gained[suspects.emplace_back(input)];
    }
    return {stranded.begin(), stranded.end()};
}

void Draft::remove(NodeId node) {
    histories[node].isGone = true;
    for (const ValueId input : present(nodes[node].inputs))
        std::erase_if(values[input].uses, [&](const Use& use) { return use.node == node; });
}

ValueId Draft::addValue(Patch::NewValue made, ValueId takenOver, const Node& root) {
    ValueId id = takenOver;
    if (id == none<ValueId>) {
        const std::string_view base = root.output(0) == none<ValueId> ? root.op : values[root.output(0)].name;
        const std::string& name =
            m_texts.emplace_back(m_names.claim(std::string(base) + (made.constant ? "_const" : "_fused")));
        id = values.add({.name = name, .id = name, .graph = root.graph, .type = std::move(made.type)});
        numbers.add(std::move(made.numbers));
        rangeSources.add(std::move(made.sources));
    }
    if (!made.constant)
        return id;
    made.constant->set_name(std::string(values[id].name));
    if (made.recipe) {
        auto& entry = *made.constant->add_external_data();
        entry.set_key(std::string(Recipe::key));
        entry.set_value(std::to_string(source.file->store().recipeCount() + recipes.size()));
        recipes.push_back(std::move(*made.recipe));
    }
    values[id].producer = none<NodeId>;
    values[id].constant = made.constant.get();
    m_protos.push_back(std::move(made.constant));
    return id;
}

std::shared_ptr<const onnx::NodeProto> Draft::protoOf(const Patch::NewNode& made) const {
    const auto proto = std::make_shared<onnx::NodeProto>();
    proto->set_domain(std::string(made.domain));
    proto->set_op_type(std::string(made.op));
    if (made.like != none<NodeId>)
        *proto->mutable_attribute() = nodes[made.like].proto->attribute();
    for (const auto& attribute : made.attributes)
        setAttribute(*proto, attribute);
    return proto;
}

void Draft::addNode(const Patch::NewNode& made, const Node& root, History history) {
    const std::shared_ptr<const onnx::NodeProto> proto = protoOf(made);
    m_protos.push_back(proto);
    Node node{.proto = proto.get(),
              .schema = findSchema(made.domain, made.op, made.domain.empty() ? opset : 1),
              .op = proto->op_type(),
              .domain = proto->domain(),
              .id = nodes[history.anchor].id,
              .graph = root.graph,
              .inputs = made.inputs,
              .outputs = made.outputs};
    const auto holdsFloats = [&](ValueId value) { return isFloat(values[value].type.element); };
    const bool computesFloats = std::ranges::any_of(present(made.inputs), holdsFloats) ||
                                std::ranges::any_of(present(made.outputs), holdsFloats);
    if (made.takesName)
        history = histories[made.like];
    else if (movesData(node) || readsOnlyShape(node) || !computesFloats)
        history = {.anchor = history.anchor};
    history.isGone = false;
    history.takesName = made.takesName && (history.takesName || !isNew(made.like));
    const NodeId id = nodes.add(std::move(node));
    histories.add(std::move(history));
    for (std::uint32_t slot = 0; slot < made.inputs.size(); ++slot)
        if (made.inputs[slot] != none<ValueId>)
            values[made.inputs[slot]].uses.push_back({id, slot});
    for (const ValueId output : present(made.outputs))
        values[output].producer = id;
}

void Draft::redirect(ValueId from, ValueId to) {
    for (const Use& use : std::exchange(values[from].uses, {})) {
        nodes[use.node].inputs[use.slot] = to;
        values[to].uses.push_back(use);
    }
}

void Draft::apply(Patch patch, const std::vector<NodeId>& stranded, NodeId root, const History& history) {
    const Node rootNode = nodes[root];
    const std::size_t first = values.size();
    opset = std::max(opset, patch.opset);
    std::vector<ValueId> ids(patch.values.size(), none<ValueId>);
    for (const auto& [from, to] : patch.replaced)
        if (static_cast<std::size_t>(to) >= first)
            ids[static_cast<std::size_t>(to) - first] = from;
    const auto settle = [&](ValueId& id) {
        if (id != none<ValueId> && static_cast<std::size_t>(id) >= first)
            id = ids[static_cast<std::size_t>(id) - first];
    };
    for (std::size_t index = 0; index < ids.size(); ++index) {
        std::ranges::for_each(patch.values[index].sources, settle);
        ids[index] = addValue(std::move(patch.values[index]), ids[index], rootNode);
    }
    for (const NodeId node : stranded)
        remove(node);
    for (Patch::NewNode& node : patch.nodes) {
        std::ranges::for_each(node.inputs, settle);
        std::ranges::for_each(node.outputs, settle);
        addNode(node, rootNode, history);
    }
    for (const auto& [from, to] : patch.replaced)
        if (static_cast<std::size_t>(to) < first)
            redirect(from, to);
}

} // namespace halfscope
