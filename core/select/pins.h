#pragma once

#include "core/select/block_list.h"

namespace halfscope {

enum class Device : std::uint8_t { Automatic, Cpu, Gpu };

/// Sends the nodes that meet all of its conditions to a device. An empty condition always holds.
struct Pin {
    Device device = Device::Automatic;
    std::string op;   ///< A regular expression for the whole op type.
    std::string name; ///< Likewise for a node's id or name. A node's exact id or name stands for itself.
    std::string scope;
    bool isMlirOp = false; ///< Whether `op` is matched against "onnx.MatMul", as onnx-mlir does.
    /// onnx-mlir's conditions on tensors, as JSON.
    std::string inputs;
    std::string outputs;
    std::optional<bool> quantizes; ///< Means something only to onnx-mlir.

    bool operator==(const Pin&) const = default;
};

struct PinList {
    std::vector<Pin> rules; ///< The first that matches decides.
    /// The keys of an onnx-mlir file that are not about placement, as JSON, so that they survive a round trip.
    std::string otherSettings;

    bool operator==(const PinList&) const = default;
};

struct ResolvedPins {
    IdVector<NodeId, Device> devices;   ///< Empty if nothing is pinned.
    std::vector<std::size_t> idleRules; ///< Those that match no node.

    [[nodiscard]] Device deviceOf(NodeId node) const { return devices.empty() ? Device::Automatic : devices[node]; }
};

/// The node metadata that ONNX Runtime reads, and the session setting without which it ignores that.
inline constexpr std::string_view layerAnnotationKey = "layer_ann";
inline constexpr std::string_view layerSettingKey = "session.layer_assignment_settings";

inline std::string_view annotationOf(Device device) {
    return device == Device::Cpu ? "halfscope_cpu" : "halfscope_cuda";
}

/// The pin that an earlier export left on the node.
std::optional<Device> annotatedDevice(const Node& node);

/// How an error names the rule at an index.
using PlaceOfRule = std::function<std::string(std::size_t index)>;
std::string numberedRule(std::size_t index);

/// The nodes that meet the conditions of each pin. A long list takes one pass over the model.
std::vector<Result<std::vector<NodeId>>> matchPins(const Model& model, const ScopeTree& scopes,
                                                   std::span<const Pin> pins);

/// Pins that an export carries as annotations apply where no rule does. Bodies follow their owner.
Result<ResolvedPins> resolvePins(const Model& model, const ScopeTree& scopes, const PinList& list,
                                 const PlaceOfRule& placeOf = numberedRule);

/// A pin for the nodes that a block list's rule would name.
Pin pinFor(const Rule& rule, Device device);

/// `list` with `pins` in front, in place of earlier ones with the same conditions.
PinList withPins(PinList list, const std::vector<Pin>& pins);

/// "op type Resize", "node /mid/Add".
std::string describe(const Pin& pin);

} // namespace halfscope
