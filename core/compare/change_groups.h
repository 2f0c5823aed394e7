#pragma once

#include "core/compare/difference.h"

namespace halfscope {

/// Differences of one kind, merged over operators and repeated layers.
struct ChangeGroup {
    Change change = Change::Changed;
    bool isOfModel = false; ///< If so, it is about the inputs, outputs, opsets or metadata.
    std::size_t count = 0;
    /// For removed nodes, how many were added at their places, as by a fusion.
    std::size_t replacements = 0;
    std::string what;  ///< "61 Pow, 61 Sqrt", or "Softmax: attribute axis 1 → -1".
    std::string place; ///< "model/layers.*/mlp". Empty if they are all over the model.

    /// Those at the first place where it is found, in each model. For a weight, its first reader.
    std::vector<NodeId> inFirst;
    std::vector<NodeId> inSecond;
    /// Set instead for an input or an output.
    ValueId endOfFirst = none<ValueId>;
    ValueId endOfSecond = none<ValueId>;

    /// That of the change, or "replaced".
    [[nodiscard]] std::string_view key() const { return replacements > 0 ? "replaced" : keyOf(change); }
};

/// In the order of the changes. What was changed is in the model's order, and all else has the largest group first.
std::vector<ChangeGroup> groupChanges(const Difference& difference);

/// "120 nodes removed, 3 changed, 2,100 retyped, 300 the same".
std::string summarize(const Difference& difference);

} // namespace halfscope
