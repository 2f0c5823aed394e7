#include "core/target/targets.h"

#include "core/ops/op_info.h"

#include <mutex>

namespace halfscope {
namespace {

struct Entry {
    std::string_view key;
    std::string_view title;
    std::unique_ptr<Target> (*make)(const Release&);
};

constexpr std::array entries{
    Entry{"cuda", "CUDA", makeCudaTarget},
    Entry{"webgpu", "WebGPU", makeWebGpuTarget},
    Entry{"cpu", "CPU", makeCpuTarget},
    Entry{"onnx", "standard ONNX", makeOnnxTarget},
};

const Entry& entryOf(std::string_view key) {
    const auto found = std::ranges::find(entries, key, &Entry::key);
    return found == entries.end() ? entries.front() : *found;
}

} // namespace

std::span<const std::string_view> Target::keys() {
    static constexpr auto all = [] {
        std::array<std::string_view, entries.size()> names;
        std::ranges::transform(entries, names.begin(), &Entry::key);
        return names;
    }();
    return all;
}

std::string_view Target::titleOf(std::string_view key) {
    return entryOf(key).title;
}

const Target& Target::named(std::string_view key, std::string_view release) {
    const Entry& entry = entryOf(key);
    const Release& known = Release::named(release);

    // Reading a table takes milliseconds, so each target is made when it is first asked for. One may ask for another.
    static std::recursive_mutex mutex;
    static std::map<std::pair<std::string_view, std::string_view>, std::unique_ptr<Target>> made;
    const std::scoped_lock lock(mutex);
    std::unique_ptr<Target>& target = made[{entry.key, known.name}];
    if (!target) {
        target = entry.make(known);
        target->key = entry.key;
        target->title = entry.title;
    }
    return *target;
}

bool Target::runs(const Signature& signature) const {
    return !kernels || findKernel(*kernels, signature).kernel;
}

Result<> Target::accept(const Candidate& candidate) const {
    const ElementType type = candidate.signature.outputs.front().value().second;
    // Work on sizes may be left to the CPU.
    if (!isFloat(type) || runs(candidate.signature))
        return {};
    return fail("ONNX Runtime {} has no {} {} kernel for {}", release.name, nameOf(type), title, candidate.node().op);
}

bool Target::offers(std::string_view op) const {
    return kernels && !kernels->kernelsOf(microsoftDomain, op).empty() && std::ranges::count(brokenOps, op) == 0;
}

} // namespace halfscope
