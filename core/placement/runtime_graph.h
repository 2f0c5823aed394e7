#pragma once

#include "core/precision/plan.h"
#include "core/target/kernel_lookup.h"

namespace halfscope {

enum class TensorId : std::uint32_t {};

/// A model as ONNX Runtime holds it when it places nodes: planned Casts are there, and Constant nodes are not.
struct RuntimeGraph {
    struct Tensor {
        /// For one inside a function, the output of the node that was expanded.
        ValueId value = none<ValueId>;
        ValueType::Kind kind = ValueType::Kind::Tensor;
        ElementType element = ElementType::Unknown;
        std::optional<std::uint64_t> initializerSize; ///< In elements.
        GraphId inputOf = none<GraphId>;
        bool isGraphOutput = false;
        bool isInsideFunction = false;
    };

    struct Step {
        /// For an added Cast, none. For a step of an expanded function, the node that was expanded.
        NodeId source = none<NodeId>;
        const Node* node = nullptr;
        const onnx::OpSchema* schema = nullptr;
        GraphId graph = mainGraph;
        std::vector<TensorId> inputs; ///< An omitted one is none<TensorId>.
        std::vector<TensorId> outputs;
        bool isInsideFunction = false;
    };

    IdVector<TensorId, Tensor> tensors;
    /// Those of one graph stand together, producers first.
    std::vector<Step> steps;
    int opset = 0;
    /// Owns the nodes that the model does not have.
    std::vector<std::shared_ptr<const void>> madeUp;

    [[nodiscard]] Signature signatureOf(const Step& step) const;
};

inline auto present(const std::vector<TensorId>& tensors) {
    return tensors | std::views::filter([](TensorId tensor) { return tensor != none<TensorId>; });
}

/// The model as `plan` would export it, or as it is if `plan` is null.
RuntimeGraph lowerModel(const Model& model, const Plan* plan);

/// The steps of the function that ONNX defines the step's operator by. Nothing if there is none for these types.
std::optional<std::vector<RuntimeGraph::Step>> expandFunction(RuntimeGraph& graph, const RuntimeGraph::Step& call);

/// Even with optimization off, the runtime drops Casts that do nothing, though only where two of them meet.
/// Returns, for each step that the graph had, whether it is gone.
std::vector<bool> dropNeedlessCasts(RuntimeGraph& graph);

} // namespace halfscope
