#include "core/base/file.h"
#include "core/inputs/captures.h"
#include "core/inputs/numpy_files.h"
#include "core/inputs/sample_fit.h"
#include "core/inputs/sample_folders.h"
#include "core/inputs/sample_formats.h"
#include "core/model/model_file.h"

#include <algorithm>
#include <set>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

using Files = std::vector<fs::path>;

bool isTensorFile(const fs::path& path) {
    return lowerCase(path.extension().string()) == ".pb";
}

bool isInputOf(const Model& model, std::string_view name) {
    return std::ranges::any_of(model.graphs[mainGraph].inputs,
                               [&](ValueId input) { return model.values[input].name == name; });
}

/// The name that a tensor carries, or else that of the file.
Result<std::pair<std::string, Array>> readArrayFile(const fs::path& file) {
    if (isTensorFile(file))
        return readTensorFile(file);
    HS_ASSIGN(Array array, readWholeFile(file).and_then(parseNpy));
    return std::pair(file.stem().string(), std::move(array));
}

/// Files of one array each. A tensor that carries no name is taken by its position, as ONNX's tests do.
Result<Sample> readArrayFiles(const Model& model, const Files& files) {
    const std::vector<ValueId> inputs = model.requiredInputs();
    Sample sample;
    for (std::size_t index = 0; index < files.size(); ++index) {
        const std::string file = files[index].filename().string();
        HS_ASSIGN(auto entry, within(file, readArrayFile(files[index])));
        if (index < inputs.size() && entry.first.empty())
            entry.first = model.values[inputs[index]].name;
        const std::string name = printable(entry.first);
        if (!isInputOf(model, entry.first))
            return fail("{} is for no input of the model{}", file, name.empty() ? "" : ", but for '" + name + "'");
        if (!sample.insert(std::move(entry)).second)
            return fail("{} is a second array for input '{}'; give each sample a folder of its own", file, name);
    }
    return sample;
}

class SampleFinder {
public:
    explicit SampleFinder(ModelPtr model) : m_model(std::move(model)) {}

    /// What the user named must be a sample, whatever it is called.
    Result<> addNamed(const Files& paths) {
        Files arrays;
        for (const fs::path& path : paths) {
            const std::string extension = lowerCase(path.extension().string());
            const std::size_t before = samples.size();
            if (std::error_code ignored; fs::is_directory(path, ignored)) {
                HS_TRY(addFolder(path));
                if (samples.size() == before)
                    return fail("{} holds no .npz files, nor .npy, .pb or Polygraphy JSON ones", path.string());
            } else if (extension == ".pb" || extension == ".npy") {
                arrays.push_back(path);
            } else {
                HS_TRY(extension == ".json" ? addPolygraphy(path) : addNpz(path));
            }
        }
        return addNamedArrays(arrays);
    }

    std::vector<StoredSample> samples;
    Files passedOver;

private:
    Result<> addNpz(const fs::path& path) {
        HS_TRY(File::openToRead(path));
        samples.push_back({path.string(), [model = m_model, path] {
                               return readNpz(path, [&](const std::string& name) { return isInputOf(*model, name); });
                           }});
        return {};
    }

    Result<> addPolygraphy(const fs::path& path) {
        HS_ASSIGN(const std::vector<StoredSample> listed, listPolygraphySamples(path));
        samples.insert(samples.end(), listed.begin(), listed.end());
        return {};
    }

    [[nodiscard]] bool namesInput(const fs::path& file) const {
        return isTensorFile(file) || isInputOf(*m_model, file.stem().string());
    }

    /// The input for which each of the files is a whole sample. None if they are the parts of one.
    [[nodiscard]] std::optional<std::string> soleInputFor(const Files& files) const {
        const std::vector<ValueId> all = m_model->requiredInputs();
        const std::vector<ValueId> needed = all.size() == 1 ? all : neededInputs(*m_model);
        if (needed.size() != 1)
            return {};
        const std::string name(m_model->values[needed.front()].name);
        const auto isForAnother = [&](const fs::path& file) {
            return isTensorFile(file) ? all.size() > 1 : namesInput(file) && file.stem().string() != name;
        };
        return std::ranges::any_of(files, isForAnother) ? std::nullopt : std::optional(name);
    }

    /// They are one sample, wherever they lie, unless a name comes again. Then each folder's files are one.
    Result<> addNamedArrays(const Files& files) {
        std::set<fs::path> names;
        std::map<fs::path, Files> byFolder;
        for (const fs::path& file : files) {
            names.insert(file.filename());
            byFolder[file.parent_path().lexically_normal()].push_back(file);
        }
        if (names.size() == files.size() || soleInputFor(files))
            return addArrays(files, {});
        for (const auto& [folder, inFolder] : byFolder)
            HS_TRY(addArrays(inFolder, {}));
        return {};
    }

    /// Labels and the like lie beside the inputs. An array that an input would take may be another sample's, though.
    [[nodiscard]] bool fitsNoInput(const fs::path& file) const {
        const auto read = readArrayFile(file);
        return read && std::ranges::none_of(m_model->requiredInputs(), [&](ValueId input) {
                   return fitArray(read->second, m_model->values[input].type).has_value();
               });
    }

    /// `folder` is the one that they were found in, and empty if they were named.
    Result<> addArrays(const Files& files, const fs::path& folder) {
        if (const std::optional<std::string> input = soleInputFor(files)) {
            for (const fs::path& file : files)
                samples.push_back(
                    {file.string(), [model = m_model, input, file]() -> Result<Sample> {
                         HS_ASSIGN(auto read, readArrayFile(file));
                         return Sample{{isInputOf(*model, read.first) ? read.first : *input, std::move(read.second)}};
                     }});
            return {};
        }
        Files parts;
        for (const fs::path& file : files) {
            if (namesInput(file))
                parts.push_back(file);
            else if (!folder.empty() && fitsNoInput(file))
                passedOver.push_back(file);
            else
                return fail("{}: an .npy file holds one array, and the model has {}; name each file after its input, "
                            "with a folder for each sample, or save them together with numpy.savez",
                            file.string(), countOf(m_model->requiredInputs().size(), "input"));
        }
        if (!parts.empty())
            samples.push_back({(folder.empty() ? parts.front() : folder).string(),
                               [model = m_model, parts] { return readArrayFiles(*model, parts); }});
        return {};
    }

    /// Of the captures below `root`, those that were recorded for the other models of a pipeline.
    [[nodiscard]] Result<std::set<fs::path>> othersCapturesIn(const fs::path& root) const {
        HS_ASSIGN(const std::vector<Capture> captures, capturesIn(root));
        std::set<fs::path> others;
        std::vector<std::string> names;
        for (const Capture& capture : captures) {
            names.push_back(capture.folder.filename().string());
            if (recordedModel(capture, {&m_model->file->path(), 1}).empty())
                others.insert(capture.folder);
        }
        if (!captures.empty() && others.size() + 1 != captures.size())
            return fail("{} holds inputs for {}, and it is unclear which are this model's; name one of those folders",
                        root.string(), quotedNames(names));
        return others;
    }

    Result<> addEntry(const fs::path& path, Files& arrays) {
        switch (entryKindOf(path)) {
        case EntryKind::Folder: return addFolder(path);
        case EntryKind::Npz: return addNpz(path);
        case EntryKind::Polygraphy: return addPolygraphy(path);
        case EntryKind::Npy:
        case EntryKind::Tensor: arrays.push_back(path); break;
        case EntryKind::Unknown:
            if (m_model->file->refuseAsOutput(path)) // It is not the model's own data.
                passedOver.push_back(path);
            break;
        case EntryKind::Familiar: break;
        }
        return {};
    }

    Result<> addFolder(const fs::path& folder) {
        // A link may lead back to a folder that is being read.
        if (std::ranges::any_of(m_openFolders, [&](const fs::path& open) { return isSameFile(open, folder); }))
            return {};
        HS_TRY(captureAt(folder));
        HS_ASSIGN(const Files entries, entriesOf(folder));
        HS_ASSIGN(const std::set<fs::path> others, othersCapturesIn(folder));
        m_openFolders.push_back(folder);
        Files arrays;
        for (const fs::path& path : entries)
            if (!others.contains(path))
                HS_TRY(addEntry(path, arrays));
        m_openFolders.pop_back();
        return addArrays(arrays, folder);
    }

    ModelPtr m_model;
    Files m_openFolders;
};

} // namespace

Result<SampleSource> samplesFromFiles(const ModelPtr& model, const std::vector<fs::path>& paths) {
    SampleFinder finder(model);
    HS_TRY(finder.addNamed(paths));
    const auto samples = std::make_shared<const std::vector<StoredSample>>(std::move(finder.samples));
    const auto get = [model, samples](std::size_t index) {
        const StoredSample& stored = (*samples)[index];
        return within(stored.name,
                      stored.read().and_then([&](Sample found) { return fitSample(*model, std::move(found)); }));
    };
    SampleSource source{samples->size(), get, [samples](std::size_t index) { return (*samples)[index].name; }};
    if (const Files& unused = finder.passedOver; !unused.empty())
        source.notices.push_back(
            formatted("{} is no sample for this model, and is not used{}", printable(unused.front().string()),
                      unused.size() == 1 ? "" : formatted("; likewise {}", countOf(unused.size() - 1, "other file"))));
    return source;
}

} // namespace halfscope
