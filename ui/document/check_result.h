#pragma once

// What `halfscope-cli auto` found, read back.

#include "core/base/scratch_folder.h"
#include "core/pipeline/file_stamps.h"
#include "core/pipeline/outcome.h"

#include <QStringList>

namespace halfscope::ui {

/// The verdict on one plan of one model.
struct CheckResult {
    Proof proof = Proof::Unproven;
    std::string reason;
    Delivery::Kind delivery = Delivery::Kind::Converted;
    std::vector<Fact> facts;

    // The rest is for a model that was converted.
    Project project; ///< The plan that was judged, with its profile and inputs.
    std::string figure;
    std::string brokenNode; ///< The id of the source's node where a failed plan goes wrong, if one is known.
    std::size_t unseenGroups = 0;
    std::size_t fullNodes = 0;
    std::uint64_t sourceBytes = 0;
    std::uint64_t bytes = 0;
    std::optional<double> speedUp;
    bool isEmulated = false;
    std::string verdictJson; ///< Empty if it did not run. See verdictFromJson().

    // These are the same for all models of a run.
    std::vector<std::string> remarks;
    std::vector<std::string> warnings;
    std::string report; ///< The HTML page.
    FileWatch files;    ///< The models and inputs, as they were when the run began.

    /// Whether it holds for this plan, profile, inputs and limit.
    [[nodiscard]] bool isAbout(const Project& other) const;
    /// `own`, with the judged plan in place of its choices.
    [[nodiscard]] Project appliedTo(Project own) const;
};

using CheckResultPtr = std::shared_ptr<const CheckResult>;

struct CheckReport {
    Proof proof = Proof::Unproven;
    std::string reason;
    std::map<std::string, CheckResultPtr> models;
    bool isWritten = false;
};

/// The flags that make `auto` leave its plans and its page in `folder`, and run where the user has chosen.
QStringList checkFlags(const ScratchFolder& folder);
/// What a run is about to read.
struct CheckBasis {
    CheckBasis(std::vector<std::filesystem::path> modelFiles, const InputChoice& chosen);

    InputChoice inputs;
    FileWatch files;
};

/// Each profile is copied to the application's own folder.
Result<CheckReport> readCheckReport(const std::string& json, const ScratchFolder& folder, const CheckBasis& basis);

} // namespace halfscope::ui
