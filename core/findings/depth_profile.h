#pragma once

// How large a model's values are, from its inputs to its outputs.

#include "core/convert/conversion.h"
#include "core/findings/depth_axis.h"

namespace halfscope {

/// The largest tensor that one node makes.
struct DepthPoint {
    enum class Kind : std::uint8_t { Ordinary, Mask, NotFinite };

    NodeId node = none<NodeId>;
    ValueId value = none<ValueId>;
    double position = 0;
    float peak = 0;
    /// In the export: less if it is rescaled, and zero if a fusion has left nothing of it.
    float exportedPeak = 0;
    Kind kind = Kind::Ordinary; ///< Only an ordinary one's peak says anything about the model.
    bool breaks = false;        ///< Whether the export computes it in half precision, which cannot hold it.
};

struct StreamLine {
    std::vector<DepthPoint> points;
    bool isNested = false;
};

/// A block that makes the residual stream much larger.
struct Jump {
    JoinId join = none<JoinId>;
    NodeId maker = none<NodeId>;
    std::string module; ///< "layers.11/mlp".
    double position = 0;
    float before = 0;
    float after = 0;

    [[nodiscard]] double factor() const { return double{after} / before; }
    /// "×230", "×2.5".
    [[nodiscard]] std::string describeFactor() const;
    /// "layers.11/mlp ×230".
    [[nodiscard]] std::string label() const { return module + " " + describeFactor(); }
};

/// The one that makes the stream large: the steepest of those that end within sight of the highest. The steepest of
/// all is often that of the first block, over a tiny embedding. There must be one.
const Jump& decisiveOf(std::span<const Jump> jumps);

struct DepthProfile {
    ModelPtr model;
    RangesPtr ranges;
    DepthAxis axis;
    ResidualStreams streams;
    std::vector<DepthPoint> points; ///< By position. None if nothing was measured.
    std::vector<StreamLine> lines;
    std::vector<Jump> jumps; ///< The largest factor first.
    bool isRewritten = false;
    bool isRescaled = false;

    /// Null if the node makes nothing that was measured.
    [[nodiscard]] const DepthPoint* pointOf(NodeId node) const;
    /// Why the node's values are large: the jumps upstream that no later block has undone, in flow order.
    [[nodiscard]] std::vector<Jump> jumpsBehind(NodeId node) const;
    /// The node's path from its section on, as in "layers.11/mlp/down_proj/MatMul".
    [[nodiscard]] std::string placeOf(const ScopeTree& scopes, NodeId node) const;
};

using DepthProfilePtr = std::shared_ptr<const DepthProfile>;

/// Of the plan's model, as it is.
DepthProfile profileDepth(const Plan& plan, const RangesPtr& ranges);
/// Of the source, with what becomes of each tensor in the export.
DepthProfile profileDepth(const Conversion& conversion);

/// For each of the source's nodes, the nodes of the result that do its work.
IdVector<NodeId, std::vector<NodeId>> successorsOf(const Conversion& conversion);

} // namespace halfscope
