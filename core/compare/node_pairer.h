#pragma once

#include "core/compare/likeness.h"
#include "core/compare/pairing.h"

namespace halfscope {

/// Pairs two nodes, and their bodies by attribute and order. Returns the bodies that it paired.
std::vector<std::pair<GraphId, GraphId>> joinNodes(Pairing& pairing, const Model& first, const Model& second,
                                                   NodePair nodes);

/// The id without that of the body's owner, which may have been renamed.
std::string_view localId(const Model& model, const Node& node);

enum class Trust : std::uint8_t { Names, Structure };

/// The pairs of nodes, in the order in which they were found.
std::vector<NodePair> pairNodes(const Likeness& first, const Likeness& second, Trust trust);

} // namespace halfscope
