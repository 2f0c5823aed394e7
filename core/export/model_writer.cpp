#include "core/export/model_writer.h"

#include "core/base/paths.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view sourceKey = "halfscope.source_fingerprint";

fs::path freeDataPath(const fs::path& target) {
    std::error_code ignored;
    fs::path path = target.string() + ".data";
    for (int number = 2; fs::exists(fs::symlink_status(path, ignored)); ++number)
        path = formatted("{}.{}.data", target.string(), number);
    return path;
}

/// The data files of an earlier export at `target`, unless `source` needs them.
std::vector<fs::path> dataOfReplacedExport(const fs::path& target, const ModelFile& source) {
    const auto replaced = ModelFile::read(target);
    if (!replaced || isLink(target) || !findMetadata((*replaced)->proto(), sourceKey))
        return {};
    std::vector<fs::path> paths;
    const std::string ownPrefix = resolved(target).string() + ".";
    for (const DataFile* file : (*replaced)->store().files())
        if (file->path.string().starts_with(ownPrefix) && source.refuseAsOutput(file->path))
            paths.push_back(file->path);
    return paths;
}

} // namespace

ModelWriter::ModelWriter(fs::path target, const Model& source, StagedFile modelFile, ExportClaim claim)
    : m_target(std::move(target)), m_dataPath(freeDataPath(m_target)), m_source(source.file.get()),
      m_modelFile(std::move(modelFile)), m_claim(std::move(claim)) {}

Result<ModelWriter> ModelWriter::create(const fs::path& target, const Model& source, const JobContext& job) {
    HS_TRY(source.file->refuseAsOutput(target));
    HS_ASSIGN(StagedFile modelFile, StagedFile::create(target));
    HS_ASSIGN(ExportClaim claim, ExportClaim::take(target, *source.file, job));
    return ModelWriter(target, source, std::move(modelFile), std::move(claim));
}

void ModelWriter::sign(onnx::ModelProto& model, const Model& source) {
    if (!findMetadata(model, sourceKey))
        setMetadata(model, sourceKey, source.fingerprint);
}

Result<std::vector<fs::path>> ModelWriter::commit(const onnx::ModelProto& model, std::optional<StagedFile>& dataFile,
                                                  const JobContext& job) {
    const std::string bytes = model.SerializeAsString();
    if (bytes.empty())
        return fail("the converted graph is larger than the 2 GiB that an ONNX file can hold");
    HS_TRY(m_modelFile.file().write(0, std::as_bytes(std::span(bytes))));
    HS_TRY(job.checkpoint());

    const std::vector<fs::path> obsolete = dataOfReplacedExport(m_target, *m_source);
    const fs::path& staged = m_modelFile.file().path();
    std::vector<ExportClaim::Leftover> leftovers;
    if (dataFile)
        leftovers.push_back({.model = {staged, staged}, .data = {dataFile->file().path(), m_dataPath}});
    for (const fs::path& path : obsolete)
        leftovers.push_back({.model = {staged, m_target}, .data = {path, path}});
    HS_TRY(m_claim.record(leftovers));

    std::error_code ignored;
    if (dataFile && fs::exists(fs::symlink_status(m_dataPath, ignored)))
        return fail("another program wrote {} during the export; export again", m_dataPath.string());
    if (dataFile)
        HS_TRY(dataFile->commit());
    // Renaming the model is the one step that makes the export count.
    if (const auto committed = m_modelFile.commit(); !committed) {
        if (dataFile)
            fs::remove(m_dataPath, ignored);
        return Failure(committed.error());
    }
    for (const fs::path& path : obsolete)
        fs::remove(path, ignored);
    return dataFile ? std::vector{m_target, m_dataPath} : std::vector{m_target};
}

} // namespace halfscope
