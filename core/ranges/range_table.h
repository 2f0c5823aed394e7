#pragma once

#include "core/base/job.h"
#include "core/model/model.h"
#include "core/ranges/profile.h"

#include <optional>

namespace halfscope {

/// The ranges known for one model's values: those of its small constants, and those from a profile.
struct RangeTable {
    IdVector<ValueId, std::optional<TensorProfile>> tensors;
    /// The profile's description, without its tensors.
    std::optional<Profile> run;
    /// How the profile differs from the model.
    std::vector<std::string> notices;

    [[nodiscard]] const Range* find(ValueId value) const {
        if (value == none<ValueId>)
            return nullptr;
        const std::optional<TensorProfile>& tensor = tensors[value];
        return tensor ? &tensor->range : nullptr;
    }
};

using RangesPtr = std::shared_ptr<const RangeTable>;

/// The float tensors that are not constants.
std::vector<ValueId> activationsOf(const Model& model);

/// "Ranges from 4 samples on cpu with ...", as a line. Empty with no profile.
std::string describeSource(const RangeTable& ranges);

/// The tensor in the file that all of a value's elements come from, filled in or cast at most. Null if there is none.
const onnx::TensorProto* sourceOfElements(const Model& model, ValueId id);

/// What is known without a run. Reads only constants of a few elements.
RangeTable constantRanges(const Model& model);

/// Adds a profile to that. One made for another model is used as far as ids match, with a notice; it fails if none do.
/// If the weights have changed since, there is a notice too, and their ranges are left out. That may take reading them.
Result<RangeTable> profiledRanges(const Model& model, const Profile& profile, const JobContext& job = {});

/// Reads and measures each float constant that has no range yet.
Result<> scanWeights(const Model& model, RangeTable& table, const JobContext& job);

} // namespace halfscope
