#include "core/reader/model_file.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

/// Names the files that people most often mistake for a model.
Result<> refuseLookalike(const File& file) {
    std::string start(std::min<std::uint64_t>(file.size(), 64), '\0');
    HS_TRY(file.read(0, std::as_writable_bytes(std::span(start))));
    if (start.empty())
        return fail("it is empty");
    if (start.starts_with("version https://git-lfs"))
        return fail("it is a Git LFS pointer, not the model; fetch the model with 'git lfs pull'");
    if (start.starts_with("PK\3\4"))
        return fail("it is a zip archive, such as a PyTorch checkpoint, not an ONNX model");
    if (start.starts_with("<!") || start.starts_with("<html"))
        return fail("it is a web page, not an ONNX model; download the model itself");
    if (start.size() > 10 && start.substr(4, 4) == "ORTM")
        return fail("it is in ONNX Runtime's own format; open the .onnx file that it was made from");
    if (start.size() > 10 && start.substr(7, 3) == std::string_view("\0{\"", 3))
        return fail("it is a safetensors file, which has no graph; export the model to ONNX first");
    return {};
}

Result<std::shared_ptr<ModelFile>> parse(const std::filesystem::path& path, const DataFile& source,
                                         const JobContext& job) {
    HS_ASSIGN(const File file, source.open());
    HS_TRY(refuseLookalike(file));
    HS_ASSIGN(Skeleton skeleton, readSkeleton(file, job));
    auto arena = std::make_shared<google::protobuf::Arena>();
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(arena.get());
    if (!proto.ParseFromString(skeleton.bytes))
        return fail("it is not an ONNX model, or is damaged");
    if (!proto.has_graph())
        return fail("it is not an ONNX model: it holds no graph");
    TensorStore store(path, source, std::move(skeleton.payloads), proto);
    return std::make_shared<ModelFile>(path, std::move(arena), proto, std::move(store));
}

} // namespace

Result<std::shared_ptr<ModelFile>> ModelFile::read(const std::filesystem::path& path, const JobContext& job) {
    HS_ASSIGN(const DataFile source, DataFile::at(path));
    return within("cannot read " + path.string(), parse(std::filesystem::absolute(path), source, job));
}

Result<> ModelFile::refuseAsOutput(const std::filesystem::path& target) const {
    for (const DataFile* file : m_store.files())
        if (isSameFile(target, file->path))
            return fail("{} is the source model or its data, which is never overwritten; choose another name",
                        target.string());
    return {};
}

std::shared_ptr<ModelFile> ModelFile::derive(std::vector<Recipe> recipes) const {
    TensorStore store = m_store;
    store.setRecipes(std::move(recipes));
    auto arena = std::make_shared<google::protobuf::Arena>();
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(arena.get());
    return std::make_shared<ModelFile>(m_path, std::move(arena), proto, std::move(store));
}

} // namespace halfscope
