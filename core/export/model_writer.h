#pragma once

#include "core/base/staged_file.h"
#include "core/export/export_claim.h"
#include "core/model/model.h"

namespace halfscope {

/// Puts a model that was made from `source`, and its data, in the place of what an earlier run wrote there.
/// That stays whole until the new files are on disk.
class ModelWriter {
public:
    /// The source must outlive the writer.
    static Result<ModelWriter> create(const std::filesystem::path& target, const Model& source, const JobContext& job);

    /// Marks a model as ours, and so its data file as ours to remove when the model is replaced.
    static void sign(onnx::ModelProto& model, const Model& source);

    /// A name beside the target that nothing has yet.
    [[nodiscard]] const std::filesystem::path& dataPath() const { return m_dataPath; }

    /// Returns the files that it wrote.
    Result<std::vector<std::filesystem::path>> commit(const onnx::ModelProto& model,
                                                      std::optional<StagedFile>& dataFile, const JobContext& job);

private:
    ModelWriter(std::filesystem::path target, const Model& source, StagedFile modelFile, ExportClaim claim);

    std::filesystem::path m_target;
    std::filesystem::path m_dataPath;
    const ModelFile* m_source;
    StagedFile m_modelFile;
    ExportClaim m_claim;
};

} // namespace halfscope
