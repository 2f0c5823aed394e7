#pragma once

// From the figures of a run to a verdict.

#include "core/pipeline/outcome.h"

namespace halfscope {

/// Like Verdict::excess(), but a chaotic output may move a few times as far as the noise alone moves it. The noise
/// floors are those of `withFloors`, a verdict on the same outputs.
double shortfallOf(const Verdict& verdict, const Verdict& withFloors);

/// The samples whose shortfall is above 1, the worst first, after one that made NaN inside the model. If the miss is no
/// one sample's, it is all of them.
std::vector<std::size_t> missedSamples(const Verdict& verdict);

/// By the kernels that the plan's target has. Empty if it would load.
std::string whyItCannotLoad(const Plan& plan);

/// The id of a node that `plan` converts and that computes, in a branch that neither the profile nor the verdict has
/// seen run. Empty if there is none.
std::string findUntriedNode(const Plan& plan, const Profile& profile, const Verdict& verdict);

struct Evidence {
    std::size_t groups = 0; ///< Prompts, files or generations.
    std::size_t unseenSamples = 0;
    std::string untriedNode; ///< The id of one that is converted, in a branch that no sample took.
};

struct Ruling {
    Proof proof = Proof::Unproven;
    std::string reason;
};

Ruling weigh(const Verdict& verdict, const Evidence& evidence);

} // namespace halfscope
