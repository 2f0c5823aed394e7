#include "core/inputs/sample_source.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/inputs/numpy_files.h"
#include "core/reader/typed_fields.h"

#include <algorithm>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

std::string extensionOf(const fs::path& path) {
    return lowerCase(path.extension().string());
}

Result<std::vector<fs::path>> listFiles(const fs::path& path) {
    std::error_code error;
    if (!fs::is_directory(path, error))
        return File::openToRead(path).map([&](const File&) { return std::vector{path}; });
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
        // macOS leaves "._NAME" beside each file that it copies.
        const bool isHidden = entry.path().filename().string().starts_with('.');
        if (!isHidden && (extensionOf(entry.path()) == ".npz" || extensionOf(entry.path()) == ".npy"))
            files.push_back(entry.path());
    }
    if (files.empty())
        return fail("{} holds no .npz files{}", path.string(), error ? ": " + error.message() : "");
    std::ranges::sort(files);
    return files;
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
    return within(std::format("expected {}, found {}", nameOf(wanted.element), nameOf(array.type)),
                  decodeNumbers(array.type, array.bytes).and_then([&](const std::vector<double>& numbers) {
                      return makeArray(wanted.element, array.shape, numbers);
                  }));
}

std::string quotedNames(auto&& names) {
    std::vector<std::string> quoted;
    for (const std::string_view name : names)
        quoted.push_back(std::format("'{}'", printable(name)));
    return quoted.empty() ? "nothing" : join(quoted, ", ");
}

Result<Sample> readArrays(const Model& model, const fs::path& path) {
    if (extensionOf(path) != ".npy")
        return readNpz(path, [&](const std::string& name) {
            return std::ranges::any_of(model.graphs[mainGraph].inputs,
                                       [&](ValueId input) { return model.values[input].name == name; });
        });
    const std::vector<ValueId> required = model.requiredInputs();
    if (required.size() != 1)
        return fail("an .npy file holds one array, and the model has {}; save them together with numpy.savez",
                    countOf(required.size(), "input"));
    HS_ASSIGN(Array array, readWholeFile(path).and_then(parseNpy));
    return Sample{{std::string(model.values[required.front()].name), std::move(array)}};
}

Result<Sample> readSample(const Model& model, const fs::path& path) {
    HS_ASSIGN(Sample found, readArrays(model, path));
    Sample sample;
    for (const ValueId id : model.graphs[mainGraph].inputs) {
        const Value& input = model.values[id];
        const auto array = found.find(input.name);
        if (array != found.end()) {
            HS_ASSIGN(sample[array->first],
                      within(std::format("input '{}'", input.id), fit(std::move(array->second), input.type)));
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

} // namespace

Result<SampleSource> samplesFromFiles(const ModelPtr& model, const std::vector<fs::path>& paths) {
    std::vector<fs::path> files;
    for (const fs::path& path : paths) {
        HS_ASSIGN(const std::vector<fs::path> listed, listFiles(path));
        files.insert(files.end(), listed.begin(), listed.end());
    }
    return SampleSource{
        .count = files.size(),
        .get = [model,
                files](std::size_t index) { return within(files[index].string(), readSample(*model, files[index])); },
        .describe = [files](std::size_t index) { return files[index].string(); }};
}

} // namespace halfscope
