#pragma once

#include "core/inference/knowledge.h"
#include "core/model/protos.h"

#include <onnx/defs/schema.h>
#include <onnx/defs/shape_inference.h>

#include <functional>
#include <list>
#include <map>

namespace halfscope {

/// Shows one node, and what we know of its inputs, to the inference function of onnx's schema.
class NodeContext final : public onnx::InferenceContext {
public:
    using Types = std::vector<const onnx::TypeProto*>;
    using InferBody = std::function<Types(GraphId body, const Types& inputs)>;

    NodeContext(const Node& node, Knowledge& knowledge, InferBody inferBody)
        : m_node(node), m_knowledge(knowledge), m_inferBody(std::move(inferBody)) {}

    /// The runtime fills in the schema's defaults, with which some inference functions disagree.
    [[nodiscard]] const onnx::AttributeProto* getAttribute(const std::string& name) const override {
        if (const onnx::AttributeProto* given = findAttribute(*m_node.proto, name))
            return given;
        const auto& defined = m_node.schema->attributes();
        const auto found = defined.find(name);
        return found != defined.end() && found->second.default_value.has_type() ? &found->second.default_value
                                                                                : nullptr;
    }
    [[nodiscard]] std::size_t getNumInputs() const override { return m_node.inputs.size(); }
    [[nodiscard]] std::size_t getNumOutputs() const override { return m_node.outputs.size(); }

    [[nodiscard]] const onnx::TypeProto* getInputType(std::size_t index) const override {
        return isGiven(index) ? &m_knowledge.type(m_node.input(index)) : nullptr;
    }
    [[nodiscard]] const onnx::TensorProto* getInputData(std::size_t index) const override {
        return isGiven(index) ? m_knowledge.asTensor(m_node.input(index)) : nullptr;
    }
    [[nodiscard]] const onnx::TensorShapeProto* getSymbolicInput(std::size_t index) const override {
        // onnx would take an open number for a size, though to a Reshape it may be -1.
        return m_node.is("Reshape") ? nullptr : m_knowledge.asShape(m_node.input(index));
    }
    [[nodiscard]] const onnx::SparseTensorProto* getInputSparseData(std::size_t /*index*/) const override {
        return nullptr;
    }

    onnx::TypeProto* getOutputType(std::size_t index) override {
        const ValueId output = m_node.output(index);
        return output == none<ValueId> ? &m_omitted[index] : &m_knowledge.type(output);
    }

    onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& attribute) override {
        for (const GraphId body : m_node.bodies)
            if (m_knowledge.model().graphs[body].attribute == attribute)
                return &m_bodies.emplace_back(body, m_inferBody);
        return nullptr;
    }

private:
    class BodyInferencer final : public onnx::GraphInferencer {
    public:
        BodyInferencer(GraphId body, InferBody infer) : m_body(body), m_infer(std::move(infer)) {}

        Types doInferencing(const Types& inputs, const std::vector<const onnx::TensorProto*>& /*data*/) override {
            return m_infer(m_body, inputs);
        }

    private:
        GraphId m_body;
        InferBody m_infer;
    };

    [[nodiscard]] bool isGiven(std::size_t index) const { return m_node.input(index) != none<ValueId>; }

    const Node& m_node;
    Knowledge& m_knowledge;
    InferBody m_inferBody;
    std::list<BodyInferencer> m_bodies;
    std::map<std::size_t, onnx::TypeProto> m_omitted;
};

} // namespace halfscope
