#include "core/compare/likeness.h"

#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/model/typed_fields.h"

#include <onnx/onnx_pb.h>
#include <xxhash.h>

#include <cmath>

namespace halfscope {
namespace {

constexpr std::uint64_t markedElements = 64;

std::uint64_t mixed(std::uint64_t seed, std::uint64_t number) {
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

std::uint64_t mixed(std::uint64_t seed, std::string_view text) {
    return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

std::uint64_t shapeLabel(const onnx::TensorProto& tensor) {
    std::uint64_t label = 1;
    for (const std::int64_t dim : tensor.dims())
        label = mixed(label, static_cast<std::uint64_t>(dim));
    return label;
}

std::uint64_t markOfConstant(const TensorStore& store, const onnx::TensorProto& tensor) {
    const ElementType type = elementTypeOf(tensor);
    const Result<std::string> start = store.bytes(tensor, markedElements * bitsOf(type) / 8);
    if (!start)
        return 0;
    if (!isFloat(type))
        return mixed(shapeLabel(tensor), *start);
    std::uint64_t signs = 0;
    for (const double number : decodeNumbers(type, std::as_bytes(std::span(*start))).value_or(std::vector<double>()))
        signs = (signs << 1U) | (std::signbit(number) ? 1U : 0U);
    return mixed(shapeLabel(tensor), signs);
}

} // namespace

Likeness::Likeness(const Model& described) : model(described), m_readers(described.values.size()) {
    for (const ValueId id : model.values.ids()) {
        m_sources.add(id);
        m_marks.add(model.values[id].constant ? markOfConstant(model.file->store(), *model.values[id].constant) : 0);
    }
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        std::uint64_t& weights = m_weightLabels[m_weightLabels.add(0)];
        if (isPassedOver(id)) {
            m_sources[node.output(0)] = m_sources[node.input(0)];
            continue;
        }
        for (std::uint32_t slot = 0; slot < node.inputs.size(); ++slot) {
            const ValueId source = sourceOf(node.inputs[slot]);
            if (source != none<ValueId>)
                m_readers[source].push_back({id, slot});
            if (markOf(source) != 0 && elementCountOf(*model.values[source].constant) >= markedElements)
                weights = mixed(mixed(weights, node.op), markOf(source));
        }
    }

    Labels labels;
    for (const Node& node : model.nodes)
        labels.add(ownLabel(node));
    m_labels.push_back(labels);
    for (std::size_t steps = 1; m_labels.size() < radii; ++steps) {
        labels = widened(labels);
        if (std::has_single_bit(steps))
            m_labels.push_back(labels);
    }
}

bool Likeness::isPassedOver(NodeId id) const {
    const Node& node = model.nodes[id];
    const auto isFloatValue = [&](ValueId value) {
        return value != none<ValueId> && isFloat(model.values[value].type.element);
    };
    return node.is("Cast") && isFloatValue(node.input(0)) && isFloatValue(node.output(0));
}

std::uint64_t Likeness::ownLabel(const Node& node) const {
    std::uint64_t attributes = 0; // A sum, since their order means nothing.
    for (const auto& attribute : node.proto->attribute()) {
        std::uint64_t label = mixed(mixed(0, attribute.name()), attribute.s());
        for (const std::int64_t number : attribute.ints())
            label = mixed(label, static_cast<std::uint64_t>(number));
        attributes += mixed(label, static_cast<std::uint64_t>(node.is("Cast") ? 0 : attribute.i()));
    }
    std::uint64_t label = mixed(mixed(attributes, node.domain), node.op);
    for (const ValueId input : present(node.inputs))
        if (const Value& source = model.values[sourceOf(input)]; source.constant)
            label = mixed(label, isFloat(source.type.element) ? shapeLabel(*source.constant) : markOf(sourceOf(input)));
    return label;
}

Likeness::Labels Likeness::widened(const Labels& labels) const {
    Labels wider;
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        std::uint64_t label = labels[id];
        for (const ValueId input : present(node.inputs)) {
            // Exporters differ in whether constants are nodes, and in how many readers share one.
            const Value& source = model.values[sourceOf(input)];
            label = mixed(label, source.producer == none<NodeId> || source.constant ? 0 : labels[source.producer]);
        }
        for (const ValueId output : present(node.outputs)) {
            std::uint64_t readers = 0;
            for (const Use& use : m_readers[output])
                readers += mixed(labels[use.node], use.slot);
            label = mixed(label, readers);
        }
        wider.add(label);
    }
    return wider;
}

} // namespace halfscope
