#pragma once

#include "core/inference/size_algebra.h"
#include "core/model/model.h"

#include <onnx/onnx_pb.h>

#include <optional>

namespace halfscope {

/// What inference knows so far about each value.
class Knowledge {
public:
    /// Longer tensors are data, not shapes.
    static constexpr std::size_t longestContent = 64;

    Knowledge(const Model& model, SizeAlgebra::Equalities known);

    [[nodiscard]] const Model& model() const { return m_model; }
    SizeAlgebra& algebra() { return m_algebra; }

    /// Empty until something is known.
    onnx::TypeProto& type(ValueId value);
    /// Nothing for an omitted value or an unknown rank.
    std::optional<Sizes> shape(ValueId value);
    void setShape(ValueId value, const Sizes& shape);
    /// Gives each unknown dimension a symbol of its own, so that it is recognised further on.
    void nameUnknownDims(ValueId value);

    /// The elements of a short integer or boolean tensor, or null.
    const Sizes* content(ValueId value);
    void setContent(ValueId value, Sizes content) { m_facts[value].content = std::move(content); }
    /// The content, if no element is symbolic.
    std::optional<std::vector<std::int64_t>> integers(ValueId value);
    /// The elements of a short constant of any numeric type.
    [[nodiscard]] std::optional<std::vector<double>> numbers(ValueId value) const;

    /// The content in the two forms that onnx's inference takes, or null.
    const onnx::TensorProto* asTensor(ValueId value);
    const onnx::TensorShapeProto* asShape(ValueId value);

private:
    struct Facts {
        onnx::TypeProto* type = nullptr;
        std::optional<Sizes> content;
    };

    template <typename Message>
    Message* make() {
        return google::protobuf::Arena::Create<Message>(&m_arena);
    }
    void write(const Sizes& sizes, onnx::TensorShapeProto& shape);

    const Model& m_model;
    google::protobuf::Arena m_arena;
    SizeAlgebra m_algebra;
    IdVector<ValueId, Facts> m_facts;
};

} // namespace halfscope
