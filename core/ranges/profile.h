#pragma once

#include "core/base/result.h"
#include "core/ranges/range.h"

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace halfscope {

struct TensorProfile {
    Range range;
    /// The shape with the most elements that it took. Nothing for a weight.
    std::optional<std::vector<std::int64_t>> largestShape;

    void merge(const TensorProfile& other);
    /// The number of elements in that shape.
    [[nodiscard]] std::optional<double> largestCount() const;
    bool operator==(const TensorProfile&) const = default;
};

/// The ranges that a model's float tensors took on some samples, and how they were measured.
struct Profile {
    std::string modelName;
    std::string fingerprint;
    std::string weightsFingerprint;
    std::string device;
    std::string runtimeVersion;
    std::uint64_t samples = 0;
    bool hasRandomInputs = false;
    double runSeconds = 0;
    /// By tensor id. A tensor in a branch that never ran is absent.
    std::map<std::string, TensorProfile, std::less<>> tensors;

    bool operator==(const Profile&) const = default;
};

/// "4 samples on cpu with ONNX Runtime 1.24.2", and a caution if they were random.
std::string describeRun(const Profile& profile);

Result<> saveProfile(const Profile& profile, const std::filesystem::path& path);
Result<Profile> loadProfile(const std::filesystem::path& path);

} // namespace halfscope
