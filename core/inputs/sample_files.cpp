#include "core/inputs/sample_source.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/inputs/captures.h"
#include "core/inputs/numpy_files.h"
#include "core/inputs/sample_formats.h"
#include "core/model/model_file.h"
#include "core/model/typed_fields.h"

#include <algorithm>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

std::string extensionOf(const fs::path& path) {
    return lowerCase(path.extension().string());
}

/// Sorted so that "input_2" comes before "input_10".
std::vector<fs::path> entriesOf(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
        if (!entry.path().filename().string().starts_with(
                '.')) // macOS leaves "._NAME" beside each file that it copies.
            entries.push_back(entry.path());
    std::ranges::sort(entries, {}, [](const fs::path& path) {
        const std::string stem = path.stem().string();
        return std::tuple(stem.substr(0, stem.find_last_not_of("0123456789") + 1), stem.size(), path);
    });
    return entries;
}

Result<Array> fit(Array array, const ValueType& wanted) {
    Shape found;
    for (const std::int64_t dim : array.shape)
        found.push_back({dim});
    const auto fits = [](const Dim& have, const Dim& want) { return !want.isFixed() || have == want; };
    if (wanted.shape && !std::ranges::equal(found, *wanted.shape, fits))
        return fail("expected shape [{}], found [{}]", describeShape(wanted.shape), describeShape(found));
    if (array.type == wanted.element)
        return array;
    return within(formatted("expected {}, found {}", nameOf(wanted.element), nameOf(array.type)),
                  decodeNumbers(array.type, array.bytes).and_then([&](const std::vector<double>& numbers) {
                      return makeArray(wanted.element, array.shape, numbers);
                  }));
}

std::string quotedNames(auto&& names) {
    std::vector<std::string> quoted;
    std::ranges::transform(names, std::back_inserter(quoted),
                           [](std::string_view name) { return formatted("'{}'", printable(name)); });
    return quoted.empty() ? "nothing" : join(quoted, ", ");
}

bool isInputOf(const Model& model, std::string_view name) {
    return std::ranges::any_of(model.graphs[mainGraph].inputs,
                               [&](ValueId input) { return model.values[input].name == name; });
}

/// Files of one array each. A tensor that carries no input's name is taken by its position, as ONNX's tests do.
Result<Sample> readArrayFiles(const Model& model, const std::vector<fs::path>& files) {
    const std::vector<ValueId> required = model.requiredInputs();
    Sample sample;
    for (std::size_t index = 0; index < files.size(); ++index) {
        const fs::path& file = files[index];
        const bool isTensor = extensionOf(file) == ".pb";
        const auto named = [&](Array array) { return std::pair(file.stem().string(), std::move(array)); };
        auto read = isTensor ? readTensorFile(file) : readWholeFile(file).and_then(parseNpy).map(named);
        HS_ASSIGN(auto entry, files.size() > 1 ? within(file.filename().string(), std::move(read)) : std::move(read));
        if (index < required.size() && !isInputOf(model, entry.first) && (required.size() == 1 || entry.first.empty()))
            entry.first = model.values[required[index]].name;
        sample.insert(std::move(entry));
    }
    return sample;
}

class SampleFinder {
public:
    explicit SampleFinder(ModelPtr model) : m_model(std::move(model)) {}

    /// Files and folders that were given together, or that lie in one folder.
    Result<> addAll(const std::vector<fs::path>& paths, const std::string& together) {
        std::vector<fs::path> arrays;
        for (const fs::path& path : paths) {
            const std::string extension = extensionOf(path);
            if (std::error_code ignored; fs::is_directory(path, ignored))
                HS_TRY(addFolder(path));
            else if (extension == ".pb" || extension == ".npy")
                arrays.push_back(path);
            else
                HS_TRY(addFile(path));
        }
        return addArrays(arrays, together);
    }

    std::vector<StoredSample> samples;

private:
    Result<> addFile(const fs::path& path) {
        HS_TRY(File::openToRead(path));
        if (extensionOf(path) == ".json") {
            HS_ASSIGN(const std::vector<StoredSample> listed, listPolygraphySamples(path));
            samples.insert(samples.end(), listed.begin(), listed.end());
        } else {
            samples.push_back({path.string(), [model = m_model, path] {
                                   return readNpz(path,
                                                  [&](const std::string& name) { return isInputOf(*model, name); });
                               }});
        }
        return {};
    }

    Result<> addArrays(const std::vector<fs::path>& files, const std::string& together) {
        const auto add = [&](const std::string& name, const std::vector<fs::path>& parts) {
            samples.push_back({name, [model = m_model, parts] { return readArrayFiles(*model, parts); }});
        };
        const std::size_t inputs = m_model->requiredInputs().size();
        const auto isNamed = [&](const fs::path& file) {
            return extensionOf(file) == ".pb" || isInputOf(*m_model, file.stem().string());
        };
        if (inputs == 1) {
            for (const fs::path& file : files)
                add(file.string(), {file});
        } else if (std::ranges::any_of(files, isNamed)) {
            add(together.empty() ? files.front().string() : together, files);
        } else if (!files.empty()) {
            return fail("{}: an .npy file holds one array, and the model has {}; name each file after its input, or "
                        "save them together with numpy.savez",
                        files.front().string(), countOf(inputs, "input"));
        }
        return {};
    }

    Result<> addFolder(const fs::path& folder) {
        if (const std::vector<Capture> captures = capturesIn(folder); !captures.empty())
            return addCapture(folder, captures);
        const std::vector<fs::path> entries = entriesOf(folder);
        // The first kind that the folder holds is meant; a model's folder has JSON files of other kinds too.
        using Test = std::function<bool(const fs::path&)>;
        const auto isNumpy = [](const fs::path& path) {
            return extensionOf(path) == ".npz" || extensionOf(path) == ".npy";
        };
        const auto isTensor = [](const fs::path& path) {
            return extensionOf(path) == ".pb" && !path.stem().string().starts_with("output");
        };
        const auto isSet = [&](const fs::path& path) {
            return std::ranges::any_of(entriesOf(path), [&](const fs::path& inner) {
                return isTensor(inner) || extensionOf(inner) == ".npy";
            });
        };
        const auto isJson = [](const fs::path& path) {
            return extensionOf(path) == ".json" && path.filename() != "capture.json";
        };
        for (const Test& isMeant : std::initializer_list<Test>{isNumpy, isTensor, isSet, isJson}) {
            std::vector<fs::path> meant;
            std::ranges::copy_if(entries, std::back_inserter(meant), isMeant);
            if (!meant.empty())
                return addAll(meant, folder.string());
        }
        return fail("{} holds no .npz files, nor .npy, .pb or Polygraphy JSON ones", folder.string());
    }

    Result<> addCapture(const fs::path& root, const std::vector<Capture>& captures) {
        std::vector<const Capture*> matches;
        std::vector<std::string> names;
        for (const Capture& capture : captures) {
            names.push_back(capture.folder.filename().string());
            if (!recordedModel(capture, {&m_model->file->path(), 1}).empty())
                matches.push_back(&capture);
        }
        if (matches.size() != 1)
            return fail("{} holds inputs for {}, and it is unclear which are this model's; name one of those folders",
                        root.string(), quotedNames(names));
        return addFolder(matches.front()->folder);
    }

    ModelPtr m_model;
};

} // namespace

Result<Sample> fitSample(const Model& model, Sample found) {
    Sample sample;
    for (const ValueId id : model.graphs[mainGraph].inputs) {
        const Value& input = model.values[id];
        const auto array = found.find(input.name);
        if (array != found.end()) {
            HS_ASSIGN(sample[array->first],
                      within(formatted("input '{}'", input.id), fit(std::move(array->second), input.type)));
        } else if (!input.constant) {
            const std::vector<ValueId> required = model.requiredInputs();
            return fail(
                "input '{}' is missing: expected {}, found {}", input.id,
                quotedNames(required | std::views::transform([&](ValueId each) { return model.values[each].name; })),
                quotedNames(found | std::views::keys));
        }
    }
    return sample;
}

Result<SampleSource> samplesFromFiles(const ModelPtr& model, const std::vector<fs::path>& paths) {
    SampleFinder finder(model);
    HS_TRY(finder.addAll(paths, ""));
    const auto samples = std::make_shared<const std::vector<StoredSample>>(std::move(finder.samples));
    const auto get = [model, samples](std::size_t index) {
        const StoredSample& stored = (*samples)[index];
        return within(stored.name,
                      stored.read().and_then([&](Sample found) { return fitSample(*model, std::move(found)); }));
    };
    return SampleSource{samples->size(), get, [samples](std::size_t index) { return (*samples)[index].name; }};
}

} // namespace halfscope
