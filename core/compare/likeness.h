#pragma once

#include "core/model/model.h"

namespace halfscope {

/// What a model's nodes look like without their names, and without the Casts that converters put between them.
class Likeness {
public:
    using Labels = IdVector<NodeId, std::uint64_t>;

    /// Label number r covers a node and all that lies within 2^(r-1) steps of it; number 0 the node alone.
    static constexpr std::size_t radii = 6;

    explicit Likeness(const Model& described);

    /// A Cast from one float type to another.
    [[nodiscard]] bool isPassedOver(NodeId id) const;
    /// The value in front of such Casts.
    [[nodiscard]] ValueId sourceOf(ValueId value) const { return value == none<ValueId> ? value : m_sources[value]; }
    /// Those who read a source, directly or through such Casts.
    [[nodiscard]] const std::vector<Use>& readersOf(ValueId source) const { return m_readers[source]; }

    [[nodiscard]] const Labels& labels(std::size_t radius) const { return m_labels[radius]; }

    /// A hash of a constant's shape and of its first signs, which survive rounding and scaling. Zero for any other
    /// value, and if the data is missing.
    [[nodiscard]] std::uint64_t markOf(ValueId value) const { return value == none<ValueId> ? 0 : m_marks[value]; }
    /// The marks of a node's weights that are long enough to tell it from all others. Zero if it has none.
    [[nodiscard]] const Labels& weightLabels() const { return m_weightLabels; }

    const Model& model;

private:
    [[nodiscard]] std::uint64_t ownLabel(const Node& node) const;
    [[nodiscard]] Labels widened(const Labels& labels) const;

    IdVector<ValueId, ValueId> m_sources;
    IdVector<ValueId, std::vector<Use>> m_readers;
    IdVector<ValueId, std::uint64_t> m_marks;
    Labels m_weightLabels;
    std::vector<Labels> m_labels;
};

} // namespace halfscope
