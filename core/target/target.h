#pragma once

#include "core/base/result.h"
#include "core/target/release.h"

#include <span>

namespace halfscope {

/// A node that a rewrite would add to `model`.
struct Candidate {
    const Model& model;
    Signature signature;
    std::vector<Shape> inputShapes; ///< Empty for an input that is omitted, or whose rank is unknown.

    [[nodiscard]] const Node& node() const { return *signature.node; }
};

/// What an export is made for: one provider in one release of ONNX Runtime, or any runtime that keeps to the standard.
class Target {
public:
    /// As `--target` spells them. The first is the default.
    static std::span<const std::string_view> keys();
    static std::string_view titleOf(std::string_view key);
    /// The default for a key or a release that is not known. It lives as long as the program.
    static const Target& named(std::string_view key, std::string_view release);

    Target(const Target&) = delete;
    Target(Target&&) = delete;
    Target& operator=(const Target&) = delete;
    Target& operator=(Target&&) = delete;
    virtual ~Target() = default;

    /// Whether it has a kernel for these types.
    [[nodiscard]] virtual bool runs(const Signature& signature) const;
    /// Fails, with the reason, unless a rewrite may add the node: it must run rightly at each size that the model
    /// allows.
    [[nodiscard]] virtual Result<> accept(const Candidate& candidate) const;
    /// What about a node makes the provider pass it over although it has a kernel. Empty if nothing does.
    [[nodiscard]] virtual std::string_view declines(const Model& /*model*/, const Node& /*node*/) const { return {}; }
    /// The target for which placement is predicted. One that is no GPU's names the usual one.
    [[nodiscard]] virtual const Target& gpu() const { return *this; }

    [[nodiscard]] bool isGpu() const { return &gpu() == this; }
    /// Whether it has any kernel for one of the runtime's own operators.
    [[nodiscard]] bool offers(std::string_view op) const;

    std::string_view key;
    std::string_view title;    ///< "CUDA", as a sentence names it.
    std::string_view provider; ///< As the runtime's log names it.
    const Release& release;
    const KernelTable* kernels = nullptr; ///< Null if only standard operators may be used.
    /// The session setting that makes the runtime follow an export's pins.
    std::string_view pinSetting;
    std::string_view bfloat16Needs; ///< Which devices have that format, if not all do.

    /// Whether the kernel of a skip norm keeps each row's mean square in float16.
    bool sumsSkipNormsInHalf = false;
    /// Whether its MultiHeadAttention takes queries, keys and values in one tensor. The CPU loads that, and then fails.
    bool takesPackedAttention = false;
    /// Whether it runs the standard Attention with a cache, shared heads and a mask, in all their combinations.
    bool attendsWithCache = false;
    /// Whether one of its attention kernels throws unless a bias's rows are aligned.
    bool needsAlignedBias = false;
    /// Whether it is asked again for nodes, once the runtime has changed their layout for it.
    bool partitionsTwice = false;
    /// The runtime's own operators for which it lists a kernel that fails.
    std::vector<std::string_view> brokenOps;

protected:
    explicit Target(const Release& itsRelease) : release(itsRelease) {}
};

} // namespace halfscope
