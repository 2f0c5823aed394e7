#pragma once

#include "core/findings/residual_stream.h"
#include "core/hierarchy/scopes.h"

#include <span>

namespace halfscope {

/// A stretch of the axis: a layer, or a module beside the layers.
struct Section {
    std::string name;   ///< "layers.11", or "layer 3" in a model with no names.
    std::string number; ///< "11". Empty if it is not one of a row.
    ScopeId scope = none<ScopeId>;
    ScopeId wrapper = rootScope; ///< The scope below which `name` starts.
    GraphId graph = mainGraph;
    double start = 0;
    double end = 0;
};

/// A model's modules in a row, in the order of the data flow. The bodies of an If stand one after the other.
struct DepthAxis {
    std::vector<Section> sections;
    /// From 0 to 1. Negative for a node that is not on the axis.
    IdVector<NodeId, double> positions;

    /// There must be a section.
    [[nodiscard]] const Section& sectionAt(double position) const;
};

/// `nodes` are those to place, ascending. Where they have no modules, the streams tell where each layer ends.
DepthAxis layOutDepth(const Model& model, const ScopeTree& scopes, const ResidualStreams& streams,
                      std::span<const NodeId> nodes);

/// The digits at the end of a name such as "layers.11" or "block_3". Empty if it has none.
std::string_view numberOf(std::string_view name);

} // namespace halfscope
