#pragma once

#include "core/compare/pairing.h"

namespace halfscope {

struct Conversion;

/// In the order in which they matter to a reader.
enum class Change : std::uint8_t { Removed, Added, Changed, Rescaled, Retyped };

inline constexpr std::array allChanges{Change::Removed, Change::Added, Change::Changed, Change::Rescaled,
                                       Change::Retyped};

/// "removed", "added" and so on.
std::string_view keyOf(Change change);

/// One way in which a node, a weight or a model differs.
struct Detail {
    Change change = Change::Changed;
    std::string what; ///< Such as "operator" or "attribute axis". It is the same in each of a model's like layers.
    std::string text; ///< Such as "1 → -1".

    bool operator==(const Detail&) const = default;
};

template <typename Id>
struct Differing {
    Id first = none<Id>; ///< None if it was added.
    Id second = none<Id>;
    std::vector<Detail> details; ///< Empty if both are the same.
    bool isComplete = true;      ///< If not, some data could not be read.

    [[nodiscard]] bool has(Change change) const {
        return std::ranges::find(details, change, &Detail::change) != details.end();
    }
    /// The one that matters most.
    [[nodiscard]] std::optional<Change> change() const {
        return details.empty() ? std::nullopt : std::optional(std::ranges::min(details, {}, &Detail::change).change);
    }
};

using NodeDifference = Differing<NodeId>;
using WeightDifference = Differing<ValueId>;

/// All that differs between two models in what they compute, take and give, and in their metadata.
struct Difference {
    ModelPtr first;
    ModelPtr second;
    Pairing pairing;

    std::vector<NodeDifference> nodes;     ///< Every node of the first model, and then those that were added.
    std::vector<WeightDifference> weights; ///< Likewise, for the initializers.
    std::vector<Detail> ofModel;           ///< Its inputs, outputs, opsets and metadata.
    std::vector<std::string> notCompared;
    std::size_t renamedNodes = 0;
    /// The Casts that a planned export will add. They are no nodes yet.
    std::size_t plannedCasts = 0;

    /// Of the nodes. One may be both retyped and rescaled, for example.
    [[nodiscard]] std::size_t count(Change change) const;
    /// Whether they differ in more than the names of their nodes and inner tensors. Nothing if no difference was found,
    /// but something could not be compared.
    [[nodiscard]] std::optional<bool> differs() const;
};

using DifferencePtr = std::shared_ptr<const Difference>;

/// Streams the weights of both. Those whose data is missing are noted, and the rest is compared.
Result<DifferencePtr> compareModels(const ModelPtr& first, const ModelPtr& second, const JobContext& job = {});

/// The source against what would be exported, whose model is that of the conversion's result. Reads no large weight.
Result<DifferencePtr> comparePlanned(const Conversion& conversion, const JobContext& job = {});

} // namespace halfscope
