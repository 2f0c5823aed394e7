#include "gpu/runnable/weight_addresses.h"

#include "core/base/paths.h"
#include "core/export/write_weights.h"
#include "core/model/protos.h"
#include "core/model/weight_stream.h"
#include "core/pipeline/staged_folder.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

struct Pointer {
    onnx::TensorProto* tensor;
    fs::path file;
    std::uint64_t offset;
};

/// The runtime refuses links that leave the folder it is given, so it gets resolved paths below a common one.
Result<fs::path> commonFolder(const std::vector<fs::path>& files) {
    fs::path folder = files.front().parent_path();
    for (const fs::path& file : files) {
        while (!isWithin(file, folder) && folder.has_relative_path())
            folder = folder.parent_path();
        if (!isWithin(file, folder))
            return fail("{} is on another drive than the model, which ONNX Runtime cannot load", file.string());
    }
    return folder;
}

/// The runtime maps external data and uses it in place, which inline data need not be aligned for.
bool canBeMapped(const onnx::TensorProto& tensor, const TensorStore::Address& address, const TensorStore& store) {
    const bool isAligned = address.offset % std::max(bitsOf(elementTypeOf(tensor)) / 8, 1) == 0;
    return address.isRaw && (isAligned || address.file != store.files().front());
}

/// It must be on the model's drive, so that the two have a common folder.
Result<fs::path> makeFolderForDerived(RunnableModel& runnable) {
    const fs::path& model = runnable.dataFiles.front();
    HS_ASSIGN(const ScratchPtr scratch, ScratchFolder::create());
    if (driveOf(resolved(scratch->path())) == driveOf(model)) {
        runnable.derivedWeights = scratch;
        return scratch->path();
    }
    HS_ASSIGN(const std::shared_ptr<const StagedFolder> beside,
              within("temporary weights must be on the model's drive; let TMP name a folder there",
                     StagedFolder::create(model)));
    runnable.derivedWeights = beside;
    return beside->path();
}

Result<> writeDerived(const std::vector<onnx::TensorProto*>& tensors, const TensorStore& store, RunnableModel& runnable,
                      std::vector<Pointer>& pointers, const JobContext& job) {
    HS_ASSIGN(const fs::path folder, makeFolderForDerived(runnable));
    const fs::path& path = runnable.dataFiles.emplace_back(resolved(folder / "weights"));
    HS_ASSIGN(const File file, File::create(path));
    const std::size_t first = pointers.size();
    std::uint64_t end = 0;
    for (onnx::TensorProto* tensor : tensors) {
        const std::uint64_t size = byteSizeOf(*tensor);
        end = pointers.emplace_back(tensor, path, alignedOffset(end, size)).offset + size;
    }
    return streamWeights(store, std::vector<const onnx::TensorProto*>(tensors.begin(), tensors.end()),
                         "Writing derived weights", job,
                         [&](std::size_t index, std::uint64_t offset, std::span<const std::byte> bytes) {
                             return file.write(pointers[first + index].offset + offset, bytes);
                         });
}

} // namespace

Result<> pointAtWeights(onnx::ModelProto& model, const TensorStore& store, RunnableModel& runnable,
                        const JobContext& job) {
    std::ranges::transform(store.files(), std::back_inserter(runnable.dataFiles), &DataFile::path);
    std::vector<onnx::TensorProto*> tensors;
    forEachTensor(model, [&](onnx::TensorProto& tensor) { tensors.push_back(&tensor); });

    std::vector<Pointer> pointers;
    std::vector<onnx::TensorProto*> derived;
    for (onnx::TensorProto* tensor : tensors) {
        HS_ASSIGN(const TensorStore::Address address, store.locate(*tensor));
        const bool isLarge = byteSizeOf(*tensor) >= smallestExternal;
        if (isLarge && address.recipe) {
            derived.push_back(tensor);
        } else if (isLarge && canBeMapped(*tensor, address, store)) {
            pointers.push_back({tensor, address.file->path, address.offset});
        } else if (address.file || address.recipe) {
            HS_ASSIGN(std::string bytes, store.bytes(*tensor));
            clearData(*tensor);
            tensor->set_raw_data(std::move(bytes));
        }
    }
    if (!derived.empty())
        HS_TRY(writeDerived(derived, store, runnable, pointers, job));
    HS_ASSIGN(runnable.dataFolder, commonFolder(runnable.dataFiles));
    for (const Pointer& pointer : pointers)
        setExternalData(*pointer.tensor, pointer.file.lexically_relative(runnable.dataFolder).generic_string(),
                        pointer.offset);
    return {};
}

} // namespace halfscope
