#pragma once

#include "core/model/model.h"
#include "core/model/tensor_store.h"
#include <variant>

namespace halfscope {

using Integers = std::vector<std::int64_t>;
using Numbers = std::vector<double>;
using Attributes = std::vector<std::pair<std::string, std::variant<std::int64_t, float, std::string, Integers>>>;

/// What one match does to a draft, as data. Whatever it leaves with no reader goes too.
struct Patch {
    struct NewNode {
        std::string_view domain;
        std::string_view op;
        std::vector<ValueId> inputs;
        std::vector<ValueId> outputs;
        Attributes attributes;
        /// A node whose attributes it has too.
        NodeId like = none<NodeId>;
        bool takesName = false;
    };

    struct NewValue {
        ValueType type;
        /// The values whose elements it holds, so that a profile of those serves it.
        std::vector<ValueId> sources;
        /// For a constant: its data as it is, or else from `numbers` or a recipe.
        std::shared_ptr<onnx::TensorProto> constant;
        std::optional<Numbers> numbers;
        std::optional<Recipe> recipe;
    };

    std::vector<NewNode> nodes;
    /// Their ids follow those of the draft.
    std::vector<NewValue> values;
    /// A value of the draft, and what stands for it from now on. A new value takes over its name.
    std::vector<std::pair<ValueId, ValueId>> replaced;
    int opset = 0; ///< The least that it needs.
};

} // namespace halfscope
