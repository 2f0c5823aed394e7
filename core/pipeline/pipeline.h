#pragma once

// A pipeline is a folder of models that work together, with their configs and tokenizers. One file counts as one too.

#include "core/inputs/captures.h"
#include "core/precision/subject.h"

#include <map>

namespace halfscope {

struct Member {
    std::string name; ///< "unet" for unet/model.onnx, and "encoder_model" for encoder_model.onnx.
    std::filesystem::path path;
};

struct Pipeline {
    std::filesystem::path root; ///< The folder, or the one file.
    bool isFolder = false;
    std::vector<Member> members;

    static Result<Pipeline> open(const std::filesystem::path& root);

    [[nodiscard]] Result<std::vector<ModelPtr>> loadModels(const JobContext& job) const;
    /// Where a file of the pipeline goes if the whole goes to `output`.
    [[nodiscard]] std::filesystem::path placeOf(const std::filesystem::path& file,
                                                const std::filesystem::path& output) const;
};

struct MatchedCaptures {
    std::map<std::filesystem::path, std::vector<Capture>> byModel;
    std::vector<Capture> unmatched;
};

/// Finds the member for each capture below `roots`. Fails if a root holds other samples too, since nothing tells which
/// model those are for.
Result<MatchedCaptures> matchCaptures(const Pipeline& pipeline, std::span<const std::filesystem::path> roots);

/// Whether an exporter wrote both as ways to do one job, as with merged and unmerged decoders or quantized copies.
bool areAlternatives(const std::filesystem::path& first, const std::filesystem::path& second);

/// The files below a folder, through links. Hidden folders, such as .git, are left out.
Result<std::vector<std::filesystem::path>> visibleFilesIn(const std::filesystem::path& folder);

} // namespace halfscope
