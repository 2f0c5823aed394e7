#include "core/model/model_file.h"

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/model/protos.h"
#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

/// Names the files that people most often mistake for a model.
Result<> refuseLookalike(const File& file, const std::filesystem::path& path) {
    std::string start(std::min<std::uint64_t>(file.size(), 64), '\0');
    HS_TRY(file.read(0, std::as_writable_bytes(std::span(start))));
    if (start.empty())
        return fail("it is empty; download or export it again");
    if (start.starts_with("version https://git-lfs"))
        return fail("it is a Git LFS pointer, not the model; fetch the model with 'git lfs pull'");
    if (start.starts_with("PK\3\4"))
        return fail("it is a zip archive, such as a PyTorch checkpoint, not an ONNX model; unpack it, or export the "
                    "model to ONNX");
    if (start.size() > 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5)
        return fail(
            "it is a Python pickle, such as a PyTorch checkpoint, not an ONNX model; export the model to ONNX first");
    if (const std::string text = lowerCase(trimmed(readText(path, start.size()).value_or("")));
        text.starts_with("<!") || text.starts_with("<html") || text.starts_with("<?xml"))
        return fail("it is a web page, not an ONNX model; download the model itself");
    if (start.size() > 10 && start.substr(4, 4) == "ORTM")
        return fail("it is in ONNX Runtime's own format; open the .onnx file that it was made from");
    if (start.size() > 10 && start.substr(7, 3) == std::string_view("\0{\"", 3))
        return fail("it is a safetensors file, which has no graph; export the model to ONNX first");
    return {};
}

/// Names are copied into ids, scopes and messages many times over.
bool hasLongName(const onnx::GraphProto& graph, std::size_t longest) {
    const auto isLong = [&](const std::string& name) { return name.size() > longest; };
    const auto isNamedLong = [&](const auto& each) { return isLong(each.name()); };
    bool found = std::ranges::any_of(graph.input(), isNamedLong) || std::ranges::any_of(graph.output(), isNamedLong) ||
                 std::ranges::any_of(graph.initializer(), isNamedLong);
    for (const onnx::NodeProto& node : graph.node()) {
        found = found || isNamedLong(node) || isLong(node.op_type()) || std::ranges::any_of(node.input(), isLong) ||
                std::ranges::any_of(node.output(), isLong);
        forEachBody(
            node, [&](const onnx::GraphProto& body, std::string_view) { found = found || hasLongName(body, longest); });
    }
    return found;
}

Result<std::shared_ptr<ModelFile>> parse(const std::filesystem::path& path, const DataFile& source,
                                         const JobContext& job) {
    HS_ASSIGN(const File file, source.open());
    HS_TRY(refuseLookalike(file, path));
    HS_ASSIGN(Skeleton skeleton, readSkeleton(file, job));
    auto arena = std::make_shared<google::protobuf::Arena>();
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(arena.get());
    if (!proto.ParseFromString(skeleton.bytes))
        return fail(
            "it is not an ONNX model, is damaged, or has graphs nested more than 31 deep; download or export it again");
    if (!proto.has_graph())
        return fail("it is not an ONNX model: it holds no graph; export the model again");
    if (constexpr std::size_t longestName = 100'000; hasLongName(proto.graph(), longestName))
        return fail("it has a name of more than {}, which is past Halfscope's limit; shorten it",
                    countOf(longestName, "byte"));
    TensorStore store(path, source, std::move(skeleton.payloads), proto);
    return std::make_shared<ModelFile>(path, std::move(arena), proto, std::move(store));
}

} // namespace

Result<std::shared_ptr<ModelFile>> ModelFile::read(const std::filesystem::path& path, const JobContext& job) {
    HS_ASSIGN(const DataFile source, DataFile::at(path));
    return within("cannot read " + path.string(), parse(absolutePath(path), source, job));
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
    store.addRecipes(std::move(recipes));
    auto arena = std::make_shared<google::protobuf::Arena>();
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(arena.get());
    return std::make_shared<ModelFile>(m_path, std::move(arena), proto, std::move(store));
}

} // namespace halfscope
