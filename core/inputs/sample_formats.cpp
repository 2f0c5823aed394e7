#include "core/inputs/sample_formats.h"

#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/inputs/numpy_files.h"
#include "core/inputs/torch_tensor.h"
#include "core/model/protos.h"
#include "core/model/typed_fields.h"

#include <absl/strings/escaping.h>
#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

Result<Array> decodeArray(const Json& entry) {
    // Polygraphy wraps the arrays of a run's results once more.
    const Json& array = entry.contains("values") ? entry["values"] : entry;
    const bool isTorch = array.contains("tensor");
    const auto encoded = array.find(isTorch ? "tensor" : "array");
    std::string bytes;
    if (encoded == array.end() || !encoded->is_string() ||
        !absl::Base64Unescape(encoded->get_ref<const std::string&>(), &bytes))
        return fail("it is not an array or a tensor as Polygraphy saves them");
    return isTorch ? parseTorchTensor(bytes) : parseNpy(bytes);
}

Result<Sample> decodeFeed(const Json& json) {
    Sample sample;
    for (const auto& [name, entry] :
         (json.contains("polygraphy_class") && json.contains("outputs") ? json["outputs"] : json).items()) {
        HS_ASSIGN(sample[name], within(formatted("'{}'", printable(name)), decodeArray(entry)));
    }
    return sample;
}

} // namespace

Result<std::pair<std::string, Array>> readTensorFile(const std::filesystem::path& path) {
    HS_ASSIGN(const std::string bytes, readWholeFile(path));
    onnx::TensorProto tensor;
    if (!tensor.ParseFromString(bytes) || !elementCountOf(tensor))
        return fail("it is not an ONNX tensor");
    if (elementTypeOf(tensor) == ElementType::String &&
        std::cmp_equal(tensor.string_data_size(), *elementCountOf(tensor)))
        return std::pair(tensor.name(), Array{.type = ElementType::String,
                                              .shape = {tensor.dims().begin(), tensor.dims().end()},
                                              .texts = {tensor.string_data().begin(), tensor.string_data().end()}});
    if (bitsOf(elementTypeOf(tensor)) == 0)
        return fail("it is not an ONNX tensor of numbers or strings");
    Array array{elementTypeOf(tensor), {tensor.dims().begin(), tensor.dims().end()}, embeddedBytes(tensor)};
    if (array.bytes.size() != byteSizeOf(tensor))
        return fail("it holds {} bytes, but its shape and type need {}", array.bytes.size(), byteSizeOf(tensor));
    return std::pair(tensor.name(), std::move(array));
}

Result<std::vector<StoredSample>> listPolygraphySamples(const std::filesystem::path& path) {
    HS_ASSIGN(const std::string text, readText(path));
    std::vector<StoredSample> samples;
    int openObjects = 0;
    // Each outermost object is a feed. It is decoded and dropped as soon as it is whole.
    const auto take = [&](int /*depth*/, Json::parse_event_t event, const Json& json) {
        if (event == Json::parse_event_t::object_start)
            ++openObjects;
        if (event != Json::parse_event_t::object_end || --openObjects > 0)
            return true;
        samples.push_back({formatted("{}[{}]", path.string(), samples.size()),
                           [feed = std::make_shared<Result<Sample>>(decodeFeed(json))] { return *feed; }});
        return false;
    };
    try {
        std::ignore = Json::parse(text, take);
    } catch (const Json::exception&) {
        HS_TRY(within(path.string(), parseJson(text)));
        samples.clear();
    }
    if (samples.empty())
        return fail("{} is not a list of inputs as Polygraphy saves it", path.string());
    return samples;
}

} // namespace halfscope
