#pragma once

#include "core/base/id_vector.h"
#include "core/model/onnx_fwd.h"
#include "core/model/value_type.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace halfscope {

class ModelFile;

// These live for one load. What is saved or shown uses the text in Node::id and Value::id.
enum class NodeId : std::uint32_t {};
enum class ValueId : std::uint32_t {};
enum class GraphId : std::uint32_t {};
enum class CallId : std::uint32_t {};

inline constexpr GraphId mainGraph{0};

struct Use {
    NodeId node;
    std::uint32_t slot;
};

/// A known number, or else the open size that has this Dim::identity.
struct ShapeElement {
    std::int64_t number = 0;
    std::uint32_t identity = 0;

    [[nodiscard]] bool isKnown() const { return identity == 0; }
    bool operator==(const ShapeElement&) const = default;
};

struct Value {
    std::string_view name;
    std::string id;
    GraphId graph = mainGraph;
    NodeId producer = none<NodeId>;
    std::vector<Use> uses; ///< In node order; nodes inside bodies count.
    ValueType type;
    /// The data of an initializer or a Constant node. Read it through the model's TensorStore.
    const onnx::TensorProto* constant = nullptr;
    /// The elements of a short integer tensor that is computed from shapes, as far as inference followed them.
    std::optional<std::vector<ShapeElement>> elements;
    bool isGraphInput = false;
    bool isGraphOutput = false;
    /// Whether it is an input, and no mere initializer that a model before IR version 4 had to list as one.
    bool canBeFed = false;
    /// Whether it leads to a node for whose result onnx infers another size than ONNX Runtime's kernels give it.
    bool leadsToDisputedSize = false;
};

struct Node {
    const onnx::NodeProto* proto = nullptr;
    const onnx::OpSchema* schema = nullptr; ///< Null for an operator that neither ONNX nor ONNX Runtime defines.
    std::string_view name;
    std::string_view op;
    std::string_view domain; ///< Empty for ONNX's own.
    std::string id;
    GraphId graph = mainGraph;
    CallId call = none<CallId>;   ///< The function call that it was inlined from.
    std::vector<ValueId> inputs;  ///< An omitted input is none<ValueId>.
    std::vector<ValueId> outputs; ///< Likewise.
    std::vector<GraphId> bodies;

    [[nodiscard]] bool is(std::string_view standardOp) const { return op == standardOp && domain.empty(); }
    [[nodiscard]] ValueId input(std::size_t slot) const { return slot < inputs.size() ? inputs[slot] : none<ValueId>; }
    [[nodiscard]] bool hasInput(std::size_t slot) const { return input(slot) != none<ValueId>; }
    [[nodiscard]] ValueId output(std::size_t slot) const {
        return slot < outputs.size() ? outputs[slot] : none<ValueId>;
    }
};

/// The main graph, or a body of If, Loop, Scan and the like.
struct Graph {
    const onnx::GraphProto* proto = nullptr;
    NodeId owner = none<NodeId>;
    std::string_view attribute; ///< The owner's attribute that holds it.
    std::vector<NodeId> nodes;  ///< Sorted: producers come first.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<ValueId> initializers;
    std::vector<ValueId> sparseInitializers;
};

/// A call of a local function. Its body stands in the graph in its place.
struct Call {
    std::string name;
    std::string function;
    CallId parent = none<CallId>;
};

/// A loaded model: frozen, so any thread may read it. Node ids ascend along the data flow, with a body's nodes right
/// after their owner. Names and protos point into `file`.
struct Model {
    std::shared_ptr<const ModelFile> file;
    IdVector<NodeId, Node> nodes;
    IdVector<ValueId, Value> values;
    IdVector<GraphId, Graph> graphs;
    IdVector<CallId, Call> calls;
    std::unordered_map<std::string_view, NodeId> nodeById;
    std::unordered_map<std::string_view, ValueId> valueById;
    /// A hash of the structure. It does not depend on how or where the weights are stored.
    std::string fingerprint;
    /// What is odd or missing, though the model opened.
    std::vector<std::string> notices;
    /// Why the graph cannot run, such as a cycle. Empty if it can.
    std::string defect;

    Model() = default;
    Model(const Model&) = delete; // The maps point into the nodes and values.
    Model(Model&&) = delete;
    Model& operator=(const Model&) = delete;
    Model& operator=(Model&&) = delete;
    ~Model() = default;

    [[nodiscard]] GraphId parentOf(GraphId graph) const {
        return graph == mainGraph ? none<GraphId> : nodes[graphs[graph].owner].graph;
    }

    /// The inputs that a caller must feed.
    [[nodiscard]] std::vector<ValueId> requiredInputs() const {
        std::vector<ValueId> required = graphs[mainGraph].inputs;
        std::erase_if(required, [&](ValueId input) { return values[input].constant != nullptr; });
        return required;
    }
};

using ModelPtr = std::shared_ptr<const Model>;

/// The ids in `values` that name a value.
inline auto present(const std::vector<ValueId>& values) {
    return values | std::views::filter([](ValueId value) { return value != none<ValueId>; });
}

/// The node's inputs and then its outputs, without the omitted ones.
inline std::vector<ValueId> valuesAround(const Node& node) {
    std::vector<ValueId> values = node.inputs;
    values.insert(values.end(), node.outputs.begin(), node.outputs.end());
    std::erase(values, none<ValueId>);
    return values;
}

} // namespace halfscope
