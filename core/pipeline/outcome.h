#pragma once

// What became of a model or a pipeline that `auto` was given.

#include "core/accuracy/verdict.h"
#include "core/convert/project.h"
#include "core/pipeline/write_pipeline.h"

namespace halfscope {

/// From the best to the worst.
enum class Proof : std::uint8_t { Proven, Unproven, Failed };

std::string_view keyOf(Proof proof);

struct ModelOutcome {
    std::string name;
    Proof proof = Proof::Unproven;
    std::string reason;
    /// Whether the pipeline's verdict depends on it. That of an alternative which is left out does not.
    bool counts = true;
    Delivery delivery;

    // The rest is for a model that was converted.
    PlanPtr untuned; ///< The plan that the profile and the user's rules gave.
    /// These two give the plan that was judged.
    Project project;
    Profile profile;
    std::filesystem::path projectFile; ///< Where they were saved, if they were.
    std::optional<Verdict> verdict;
    std::size_t unseenGroups = 0;
    std::size_t unseenSamples = 0;
    std::size_t trials = 0;
    double fullShare = 0;
    std::optional<double> speedUp;
    std::vector<std::filesystem::path> files;

    /// The output that comes nearest to its limit, or misses it most. Null if none was judged.
    [[nodiscard]] const Verdict::Output* worstOutput() const;
    /// Its verdict, or "left out", or "copied as it is".
    [[nodiscard]] std::string standing() const;
};

struct Outcome {
    std::filesystem::path source;
    std::filesystem::path output; ///< Empty if none was asked for.
    std::vector<ModelOutcome> models;
    std::vector<std::filesystem::path> files; ///< None if nothing was written.
    /// What the user should know of the whole, in sentences.
    std::vector<std::string> remarks;

    [[nodiscard]] Proof proof() const;
    [[nodiscard]] std::string reason() const;
};

/// What becomes of a member that a run never called: an alternative to one that it did call is left out, and any other
/// is copied.
ModelOutcome passOver(const Pipeline& pipeline, std::span<const ModelPtr> models, const std::vector<bool>& wasCalled,
                      std::size_t index);

/// Nodes that stay float32 for one reason.
struct FullNodes {
    std::string why;
    std::size_t count = 0;
    NodeId example = none<NodeId>;
};

/// The largest group first.
std::vector<FullNodes> fullNodesOf(const ModelOutcome& model);

/// A line of the summary, such as {"Size", "141 MB became 79 MB"}.
struct Fact {
    std::string label;
    std::string text;
};

std::vector<Fact> factsOn(const ModelOutcome& model);
/// With a capital at its start.
std::string asSentence(std::string reason);
/// Where the output is, or why there is none; and the remarks.
std::vector<std::string> closingLinesOf(const Outcome& outcome);

std::vector<std::string> textsOf(std::span<const std::filesystem::path> paths);

/// The keys of `convert --json` that tell of a plan.
Json planToJson(const Plan& plan, std::span<const Rescaling> rescalings, std::span<const std::filesystem::path> files);
Json outcomeToJson(const Outcome& outcome);

} // namespace halfscope
