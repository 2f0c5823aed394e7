#pragma once

// One set of choices, applied to each of a pipeline's models.

#include "core/convert/conversion.h"

namespace halfscope {

/// Like convert(), but a rule that names nothing in this model is dropped: it may be meant for another.
Result<ConversionPtr> convertMember(const Source& source, const Project& project, const JobContext& job);

std::vector<ModelPtr> sourcesOf(std::span<const ConversionPtr> conversions);

/// The file in `folder` that was made for this model. Empty if there is none.
Result<std::filesystem::path> findProfileFor(const Model& model, const std::filesystem::path& folder,
                                             const JobContext& job);

/// A choice for the inputs and outputs with this name, or else for those whose names hold a match of it.
struct EndChoice {
    std::string pattern;
    bool converts = false;
};

/// Notes the choice in `options`, and returns whether it names any input or output.
bool applyEndChoice(const EndChoice& choice, const Model& model, PlanOptions& options);

/// Gives one type to the tensors that pass between the models, or from one step to the next. They are half precision
/// if a plan asks for that, unless another must keep them. `copies` are the models that are not converted.
Result<std::vector<ConversionPtr>> agreeOnEnds(std::span<const ConversionPtr> conversions,
                                               std::span<const ModelPtr> copies, const JobContext& job);

} // namespace halfscope
