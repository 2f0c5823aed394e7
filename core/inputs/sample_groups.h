#pragma once

// The steps of one generation resemble each other, so a proof must hold out whole generations.

#include "core/base/job.h"
#include "core/inputs/sample_source.h"

#include <set>

namespace halfscope {

using Groups = std::set<std::size_t>;

std::string digestOfSample(const Sample& sample);

/// Samples, each with the prompt or file that it comes from. One that repeats another is left out.
struct GroupedSamples {
    SampleSource samples;
    std::vector<std::size_t> groupOf; ///< Numbered from zero, in ascending order.
    std::vector<std::string> digests;

    [[nodiscard]] std::size_t groupCount() const { return groupOf.empty() ? 0 : groupOf.back() + 1; }
    [[nodiscard]] std::vector<std::size_t> indicesIn(const Groups& groups) const;
};

enum class Grouping : std::uint8_t {
    OneForEachSource,
    /// A sample joins the last group if it looks like a next step.
    Detect,
};

/// Reads every sample once.
Result<GroupedSamples> groupSamples(const std::vector<SampleSource>& sources, Grouping grouping, const JobContext& job);

/// About a third of so many groups, spread evenly. It is two where possible, so that one stays unseen if the other is
/// needed for tuning. The first is never among them.
Groups groupsToHoldOut(std::size_t count);

} // namespace halfscope
