#pragma once

#include "core/rewrite/rescale/scale_laws.h"

#include <map>

namespace halfscope {

/// Solves the laws: each operand's exponent becomes a multiple of one unknown, which its whole class shares.
class ScaleClasses {
public:
    /// The exponent is `factor` times the unknown. With a factor of zero, the operand keeps its true values.
    struct Term {
        std::size_t unknown = 0;
        int factor = 0;

        bool operator==(const Term&) const = default;
    };

    /// A constant factor, which makes up for the difference between the exponents of two classes.
    struct Bridge {
        Operand weight;
        Operand from;
        Operand to;
    };

    /// `peaks` decide which factor of a product of two activations carries its scale.
    ScaleClasses(const Model& model, const ScaleLaws& laws, const IdVector<ValueId, float>& peaks);

    [[nodiscard]] Term termOf(const Operand& operand) const;
    [[nodiscard]] std::size_t unknownCount() const { return m_links.size(); }
    [[nodiscard]] const std::vector<Bridge>& bridges() const { return m_bridges; }
    /// The uses of constants that are in a class, such as biases and tables of embeddings.
    [[nodiscard]] const std::vector<Operand>& constantUses() const { return m_constantUses; }

private:
    [[nodiscard]] bool isScalable(const Operand& operand) const;
    [[nodiscard]] bool isWeight(const Operand& operand) const;
    void enter(const Operand& operand);
    void equate(Term first, Term second);
    /// Returns false, having done nothing, if the factors are of two classes.
    bool settle(const ScaleLaws::Product& product);
    void addBridge(const Bridge& bridge);

    const Model& m_model;
    /// One for each value, and then for each use of a constant. A root links to itself.
    mutable std::vector<Term> m_links;
    std::map<std::pair<NodeId, std::uint32_t>, std::size_t> m_unknownOfUse;
    std::vector<Operand> m_constantUses;
    std::vector<Bridge> m_bridges;
    std::map<ValueId, Bridge> m_firstBridgeOf;
};

} // namespace halfscope
