#pragma once

#include "core/base/result.h"
#include "core/ranges/histogram.h"
#include "core/ranges/range.h"

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace halfscope {

using Extents = std::vector<std::int64_t>;

/// As a double, so that it cannot overflow.
double elementsIn(const Extents& shape);

/// Merging is exact, and does not depend on order.
struct TensorProfile {
    static constexpr std::size_t mostShapes = 8;

    Range range;
    /// Empty if it is not known, as in a profile saved without one.
    Histogram exponents;
    /// The largest shapes that it took, the largest first. None for a weight.
    std::vector<Extents> shapes;
    /// Names the sample that gave the peak. Of equal ones, that whose name sorts first.
    std::string peakSample;

    void merge(const TensorProfile& other);
    [[nodiscard]] const Extents* largestShape() const { return shapes.empty() ? nullptr : &shapes.front(); }
    /// Whether both can be the measurement of one weight.
    [[nodiscard]] bool agreesWith(const TensorProfile& other) const;
    bool operator==(const TensorProfile&) const = default;
};

/// The ranges that a model's float tensors took on some samples, and how they were measured.
struct Profile {
    std::string modelName;
    std::string fingerprint;
    std::string weightsFingerprint;
    /// See weight_identity.h. Both are empty in a profile that was saved without them.
    std::string weightsDigest;
    std::string filesStamp;
    std::string device;
    std::string runtimeVersion;
    std::uint64_t samples = 0;
    /// Of their contents, so that a later run can tell which it has seen. Empty if any is not known.
    std::set<std::string> sampleDigests;
    bool hasRandomInputs = false;
    bool isEmulated = false; ///< The model has half tensors, and a CPU rounded each as it was made.
    double runSeconds = 0;
    /// By tensor id. A tensor in a branch that never ran is absent.
    std::map<std::string, TensorProfile, std::less<>> tensors;
    /// The ids of the nodes in such branches.
    std::set<std::string, std::less<>> neverRan;
    /// What its file holds that means nothing to us. It is not saved.
    std::vector<std::string> notices;

    bool operator==(const Profile&) const = default;
};

/// Adds the samples of `other`, as if one run had had them all. Fails unless both are of the same model.
Result<> mergeProfile(Profile& profile, const Profile& other);

/// "4 samples on cpu with ONNX Runtime 1.24.2", and a caution if they were random.
std::string describeRun(const Profile& profile);

Result<> saveProfile(const Profile& profile, const std::filesystem::path& path);
Result<Profile> loadProfile(const std::filesystem::path& path);

} // namespace halfscope
