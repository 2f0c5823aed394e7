#include "core/load/inliner.h"

#include "core/base/text.h"
#include "core/base/unique_names.h"
#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

#include <map>
#include <tuple>

namespace halfscope {
namespace {

/// Functions that call each other twice grow exponentially, so a small file could fill the memory.
constexpr std::size_t mostInlinedNodes = 500'000;
constexpr int deepestCall = 64;

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// Fits copies of a function's nodes to one call.
class CallSite {
public:
    CallSite(const onnx::NodeProto& call, const onnx::FunctionProto& function, std::string prefix, UniqueNames& tensors)
        : m_call(call), m_function(function), m_prefix(std::move(prefix)), m_tensors(tensors) {
        for (int slot = 0; slot < function.input_size(); ++slot)
            m_renamed[function.input(slot)] = slot < call.input_size() ? call.input(slot) : "";
        for (int slot = 0; slot < std::min(function.output_size(), call.output_size()); ++slot)
            if (!call.output(slot).empty())
                m_renamed.emplace(function.output(slot), call.output(slot));
    }

    Nodes body() {
        Nodes nodes = m_function.node();
        for (auto& node : nodes) {
            const std::string& label = node.name().empty() ? node.op_type() : node.name();
            node.set_name(m_prefix + "/" + m_nodeNames.claim(label));
            adapt(node);
        }
        // An output that is an input, or that repeats another output, has no node to make it.
        for (int slot = 0; slot < std::min(m_function.output_size(), m_call.output_size()); ++slot) {
            if (m_call.output(slot).empty() || renamed(m_function.output(slot)) == m_call.output(slot))
                continue;
            auto& identity = *nodes.Add();
            identity.set_op_type("Identity");
            identity.set_name(m_prefix + "/" + m_nodeNames.claim("Identity"));
            identity.add_input(renamed(m_function.output(slot)));
            identity.add_output(m_call.output(slot));
        }
        return nodes;
    }

    const std::string& renamed(const std::string& name) {
        const auto [entry, isNew] = m_renamed.try_emplace(name);
        if (isNew && !name.empty())
            entry->second = m_tensors.claim(m_prefix + "/" + name);
        return entry->second;
    }

private:
    void adapt(onnx::NodeProto& node) {
        for (auto* names : {node.mutable_input(), node.mutable_output()})
            for (std::string& name : *names)
                name = renamed(name);
        // Bodies first: one that the call passes in as an attribute keeps the caller's names.
        forEachBody(node, [&](onnx::GraphProto& graph) { adapt(graph); });
        for (int index = node.attribute_size() - 1; index >= 0; --index) {
            auto& attribute = *node.mutable_attribute(index);
            if (attribute.ref_attr_name().empty())
                continue;
            if (const auto* given = argument(attribute.ref_attr_name())) {
                const std::string name = attribute.name();
                attribute = *given;
                attribute.set_name(name);
            } else {
                node.mutable_attribute()->DeleteSubrange(index, 1);
            }
        }
    }

    void adapt(onnx::GraphProto& graph) {
        for (auto* infos : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()})
            for (auto& info : *infos)
                info.set_name(renamed(info.name()));
        for (auto& tensor : *graph.mutable_initializer())
            tensor.set_name(renamed(tensor.name()));
        for (auto& sparse : *graph.mutable_sparse_initializer())
            sparse.mutable_values()->set_name(renamed(sparse.values().name()));
        for (auto& node : *graph.mutable_node())
            adapt(node);
    }

    [[nodiscard]] const onnx::AttributeProto* argument(const std::string& name) const {
        if (const auto* given = findAttribute(m_call, name))
            return given;
        for (const auto& fallback : m_function.attribute_proto())
            if (fallback.name() == name)
                return &fallback;
        return nullptr;
    }

    const onnx::NodeProto& m_call;
    const onnx::FunctionProto& m_function;
    std::string m_prefix;
    UniqueNames& m_tensors;
    UniqueNames m_nodeNames;
    std::unordered_map<std::string, std::string> m_renamed;
};

class Inliner {
public:
    explicit Inliner(onnx::ModelProto& model) : m_model(model), m_opsets(opsetsOf(model)) {
        for (const auto& function : model.functions())
            m_functions[{function.domain(), function.name(), function.overload()}] = &function;
        reserveNames(model.graph());
    }

    Result<InlinedCalls> run() {
        HS_TRY(inlineGraph(*m_model.mutable_graph(), none<CallId>, 0));
        m_model.clear_functions();
        return std::move(m_result);
    }

private:
    void reserveNames(const onnx::GraphProto& graph) {
        for (const auto& input : graph.input())
            m_tensors.reserve(input.name());
        for (const auto& tensor : graph.initializer())
            m_tensors.reserve(tensor.name());
        for (const auto& node : graph.node()) {
            for (const std::string& output : node.output())
                m_tensors.reserve(output);
            forEachBody(node, [&](const onnx::GraphProto& body, std::string_view) { reserveNames(body); });
        }
    }

    Result<> inlineGraph(onnx::GraphProto& graph, CallId caller, int depth) {
        const Nodes nodes = graph.node();
        graph.clear_node();
        return append(nodes, graph, caller, depth);
    }

    Result<> append(const Nodes& nodes, onnx::GraphProto& graph, CallId caller, int depth) {
        for (const auto& node : nodes) {
            if (const auto found = m_functions.find({node.domain(), node.op_type(), node.overload()});
                found != m_functions.end()) {
                HS_TRY(appendCall(node, *found->second, graph, caller, depth + 1));
                continue;
            }
            onnx::NodeProto& added = *graph.add_node() = node;
            if (caller != none<CallId>)
                m_result.callOf[&added] = caller;
            Result<> bodies;
            forEachBody(added,
                        [&](onnx::GraphProto& body) { bodies = bodies ? inlineGraph(body, caller, depth) : bodies; });
            HS_TRY(bodies);
        }
        return {};
    }

    Result<> appendCall(const onnx::NodeProto& call, const onnx::FunctionProto& function, onnx::GraphProto& graph,
                        CallId caller, int depth) {
        if (depth > deepestCall)
            return fail("function '{}' calls itself, or is nested too deeply", printable(function.name()));
        if (m_result.callOf.size() + m_result.calls.size() > mostInlinedNodes)
            return fail("its functions expand to more than {}, which is past Halfscope's limit; split the model",
                        countOf(mostInlinedNodes, "node"));
        for (const auto& opset : function.opset_import())
            if (m_opsets.emplace(canonicalDomain(opset.domain()), opset.version()).second)
                *m_model.add_opset_import() = opset;

        const std::string name = m_callNames.claim(call.name().empty() ? call.op_type() : call.name());
        CallSite site(call, function, name, m_tensors);
        for (const auto& info : function.value_info()) {
            onnx::ValueInfoProto& added = *graph.add_value_info() = info;
            added.set_name(site.renamed(info.name()));
        }
        return append(site.body(), graph, m_result.calls.add({name, function.name(), caller}), depth);
    }

    onnx::ModelProto& m_model;
    std::map<std::string, int, std::less<>> m_opsets;
    std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const onnx::FunctionProto*> m_functions;
    UniqueNames m_tensors;
    UniqueNames m_callNames;
    InlinedCalls m_result;
};

} // namespace

Result<InlinedCalls> inlineFunctions(onnx::ModelProto& model) {
    return model.functions().empty() ? InlinedCalls{} : Inliner(model).run();
}

} // namespace halfscope
