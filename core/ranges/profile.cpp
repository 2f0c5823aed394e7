#include "core/ranges/profile.h"

#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/ranges/range_json.h"

namespace halfscope {
namespace {

constexpr SavedFormat format{"halfscope-profile", "profile", 1};

Result<Profile> decode(const Json& json) {
    const Json& model = json.at("model");
    const Json& run = json.at("run");
    Profile profile{.modelName = model.at("name"),
                    .fingerprint = model.at("fingerprint"),
                    .weightsFingerprint = model.at("weights_fingerprint"),
                    .device = run.at("device"),
                    .runtimeVersion = run.at("runtime_version"),
                    .samples = run.at("samples"),
                    .hasRandomInputs = run.at("random_inputs"),
                    .runSeconds = run.at("seconds")};
    for (const auto& [id, entry] : json.at("tensors").items()) {
        TensorProfile& tensor = profile.tensors[id];
        tensor.range = rangeFromJson(entry);
        if (entry.contains("shape"))
            tensor.largestShape = entry.at("shape").get<std::vector<std::int64_t>>();
    }
    return profile;
}

} // namespace

void TensorProfile::merge(const TensorProfile& other) {
    range.merge(other.range);
    if (std::pair(other.largestCount(), other.largestShape) > std::pair(largestCount(), largestShape))
        largestShape = other.largestShape;
}

std::optional<double> TensorProfile::largestCount() const {
    if (!largestShape)
        return {};
    double count = 1;
    for (const std::int64_t dim : *largestShape)
        count *= static_cast<double>(dim);
    return count;
}

std::string describeRun(const Profile& profile) {
    return std::format("{} on {} with ONNX Runtime {}{}",
                       countOf(profile.samples, profile.hasRandomInputs ? "random sample" : "sample"),
                       printable(profile.device), printable(profile.runtimeVersion),
                       profile.hasRandomInputs ? "; random inputs understate real ranges" : "");
}

Result<> saveProfile(const Profile& profile, const std::filesystem::path& path) {
    Json json = format.header();
    json["model"] = {{"name", profile.modelName},
                     {"fingerprint", profile.fingerprint},
                     {"weights_fingerprint", profile.weightsFingerprint}};
    json["run"] = {{"device", profile.device},
                   {"runtime_version", profile.runtimeVersion},
                   {"samples", profile.samples},
                   {"random_inputs", profile.hasRandomInputs},
                   {"seconds", profile.runSeconds}};
    Json& tensors = json["tensors"] = Json::object();
    for (const auto& [id, tensor] : profile.tensors) {
        Json& entry = tensors[id] = rangeToJson(tensor.range);
        if (tensor.largestShape)
            entry["shape"] = *tensor.largestShape;
    }
    return writeWholeFile(path, dumpJson(json) + "\n");
}

Result<Profile> loadProfile(const std::filesystem::path& path) {
    HS_ASSIGN(const std::string text, readWholeFile(path));
    return within("cannot read " + path.string(), format.read(text, decode));
}

} // namespace halfscope
