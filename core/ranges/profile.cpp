#include "core/ranges/profile.h"

#include "core/base/json_numbers.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/ranges/range_json.h"

namespace halfscope {
namespace {

constexpr SavedFormat format{"halfscope-profile", "profile", 1};

Result<> checkProfileKeys(const Json& json) {
    HS_TRY(checkKeys(json, "a profile", {"format", "version", "model", "run", "never_ran", "tensors"}));
    HS_TRY(checkKeysAt(json, "model", {"name", "fingerprint", "weights_fingerprint", "weights_digest", "files_stamp"}));
    HS_TRY(checkKeysAt(
        json, "run",
        {"device", "runtime_version", "samples", "sample_digests", "random_inputs", "emulated", "seconds"}));
    for (const Json& tensor : json.at("tensors"))
        HS_TRY(checkTensorKeys(tensor));
    return {};
}

Result<Profile> decode(const Json& json) {
    const Json& model = json.at("model");
    const Json& run = json.at("run");
    Profile profile{.modelName = model.at("name"),
                    .fingerprint = model.at("fingerprint"),
                    .weightsFingerprint = model.at("weights_fingerprint"),
                    .weightsDigest = model.value("weights_digest", ""),
                    .filesStamp = model.value("files_stamp", ""),
                    .device = run.at("device"),
                    .runtimeVersion = run.at("runtime_version"),
                    .samples = wholeNumber<std::uint64_t>(run.at("samples")),
                    .sampleDigests = run.value("sample_digests", std::set<std::string>()),
                    .hasRandomInputs = run.at("random_inputs"),
                    .isEmulated = run.value("emulated", false),
                    .runSeconds = run.at("seconds")};
    for (const auto& [id, entry] : json.at("tensors").items()) {
        HS_ASSIGN(profile.tensors[id], within(formatted("tensor '{}'", printable(id)), tensorFromJson(entry)));
    }
    profile.neverRan = json.value("never_ran", profile.neverRan);
    // A profile holds no choices of the user's, so what we know of it is still right.
    if (const Result<> known = checkProfileKeys(json); !known)
        profile.notices.push_back("a part of the profile is not read: " + known.error().message);
    return profile;
}

bool hasWholeHistogram(const TensorProfile& tensor) {
    const Range& range = tensor.range;
    return tensor.exponents.total() == range.count - range.nan - range.inf - range.zero;
}

bool hasSameWeights(const Profile& first, const Profile& second) {
    if (first.weightsFingerprint != second.weightsFingerprint)
        return false;
    if (!first.weightsDigest.empty() && !second.weightsDigest.empty())
        return first.weightsDigest == second.weightsDigest;
    return std::ranges::all_of(first.tensors, [&](const auto& entry) {
        const auto other = second.tensors.find(entry.first);
        return other == second.tensors.end() || !entry.second.shapes.empty() || !other->second.shapes.empty() ||
               entry.second.agreesWith(other->second);
    });
}

/// "cpu, cuda:0".
std::string uniteLists(std::string_view first, std::string_view second) {
    std::set<std::string> names;
    for (const std::string_view list : {first, second})
        for (const std::string_view name : split(list, ','))
            names.emplace(trimmed(name));
    return join(std::vector(names.begin(), names.end()), ", ");
}

} // namespace

double elementsIn(const Extents& shape) {
    double count = 1;
    for (const std::int64_t dim : shape)
        count *= static_cast<double>(dim);
    return count;
}

void TensorProfile::merge(const TensorProfile& other) {
    const auto height = [](const Range& each) { return each.hasFinite() ? each.peak() : -1; };
    const bool winsTie = !other.peakSample.empty() && (peakSample.empty() || other.peakSample < peakSample);
    if (height(other.range) > height(range) || (height(other.range) == height(range) && winsTie))
        peakSample = other.peakSample;
    range.merge(other.range);
    exponents.merge(other.exponents);
    if (!hasWholeHistogram(*this))
        exponents = {};
    for (const Extents& shape : other.shapes)
        if (std::ranges::find(shapes, shape) == shapes.end())
            shapes.push_back(shape);
    std::ranges::sort(shapes, std::greater(), [](const Extents& shape) { return std::pair(elementsIn(shape), shape); });
    shapes.resize(std::min(shapes.size(), mostShapes));
}

bool TensorProfile::agreesWith(const TensorProfile& other) const {
    return range == other.range &&
           (exponents.counts.empty() || other.exponents.counts.empty() || exponents == other.exponents);
}

Result<> mergeProfile(Profile& profile, const Profile& other) {
    if (profile.fingerprint != other.fingerprint)
        return fail("it was made for another model ({}) than the first profile ({})", printable(other.modelName),
                    printable(profile.modelName));
    if (!hasSameWeights(profile, other))
        return fail("it was made for the same graph as the first profile, but with different weights ({})",
                    printable(other.modelName));
    for (const auto& [id, tensor] : other.tensors) {
        // Every profile holds the weights once, however many samples it ran.
        const auto [known, isNew] = profile.tensors.try_emplace(id, tensor);
        if (!isNew && (!tensor.shapes.empty() || !known->second.shapes.empty()))
            known->second.merge(tensor);
    }
    std::erase_if(profile.neverRan, [&](const std::string& id) { return !other.neverRan.contains(id); });
    profile.notices.insert(profile.notices.end(), other.notices.begin(), other.notices.end());
    profile.device = uniteLists(profile.device, other.device);
    profile.runtimeVersion = uniteLists(profile.runtimeVersion, other.runtimeVersion);
    profile.samples += other.samples;
    if (profile.sampleDigests.empty() || other.sampleDigests.empty())
        profile.sampleDigests.clear();
    else
        profile.sampleDigests.insert(other.sampleDigests.begin(), other.sampleDigests.end());
    profile.hasRandomInputs = profile.hasRandomInputs || other.hasRandomInputs;
    profile.isEmulated = profile.isEmulated || other.isEmulated;
    profile.runSeconds += other.runSeconds;
    return {};
}

std::string describeRun(const Profile& profile) {
    return formatted("{} on {} with ONNX Runtime {}{}{}",
                     countOf(profile.samples, profile.hasRandomInputs ? "random sample" : "sample"),
                     printable(profile.device), printable(profile.runtimeVersion),
                     profile.isEmulated ? ", half precision emulated" : "",
                     profile.hasRandomInputs ? "; random inputs understate real ranges" : "");
}

Result<> saveProfile(const Profile& profile, const std::filesystem::path& path) {
    Json json = format.header();
    json["model"] = {{"name", profile.modelName},
                     {"fingerprint", profile.fingerprint},
                     {"weights_fingerprint", profile.weightsFingerprint},
                     {"weights_digest", profile.weightsDigest},
                     {"files_stamp", profile.filesStamp}};
    json["run"] = {{"device", profile.device},       {"runtime_version", profile.runtimeVersion},
                   {"samples", profile.samples},     {"random_inputs", profile.hasRandomInputs},
                   {"emulated", profile.isEmulated}, {"seconds", profile.runSeconds}};
    json["run"]["sample_digests"] = profile.sampleDigests;
    json["never_ran"] = profile.neverRan;
    Json& tensors = json["tensors"] = Json::object();
    for (const auto& [id, tensor] : profile.tensors)
        tensors[id] = tensorToJson(tensor);
    return writeWholeFile(path, dumpJson(json) + "\n");
}

Result<Profile> loadProfile(const std::filesystem::path& path) {
    HS_ASSIGN(const std::string text, readText(path));
    return within("cannot read " + path.string(), format.read(text, decode));
}

} // namespace halfscope
