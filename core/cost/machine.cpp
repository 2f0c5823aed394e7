#include "core/cost/machine.h"

#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/base/text_file.h"

namespace halfscope {

namespace {

constexpr SavedFormat format{"halfscope-devices", "device description", 1};

Result<Machine> decode(const Json& json) {
    HS_TRY(checkKeys(json, "a device description", {"format", "version", "cpu", "cuda", "link"}));
    Machine machine;
    const std::vector<Machine::Field> fields = machine.fields();
    for (const char* group : {"cpu", "cuda", "link"}) {
        const Json given = json.value(group, Json::object());
        for (const auto& [key, number] : given.items()) {
            const auto field = std::ranges::find_if(fields, [&](const Machine::Field& each) {
                return std::string_view(each.group) == group && each.key == key;
            });
            if (key.starts_with('_'))
                continue;
            if (field == fields.end())
                return fail("'{}' has no setting '{}'", group, printable(key));
            if (!number.is_number() || number.get<double>() <= 0)
                return fail("{}.{} must be a number above 0", group, key);
            *field->number = number;
        }
    }
    return machine;
}

} // namespace

std::vector<Machine::Field> Machine::fields() {
    std::vector<Field> all;
    for (const auto& [group, processor] : {std::pair("cpu", &cpu), std::pair("cuda", &gpu)})
        all.insert(all.end(), {{group, "matrix_gflops", &processor->matrixGflops},
                               {group, "half_matrix_gflops", &processor->halfMatrixGflops},
                               {group, "other_gflops", &processor->otherGflops},
                               {group, "memory_gb_per_s", &processor->memoryGigabytesPerSecond},
                               {group, "launch_us", &processor->launchMicroseconds}});
    all.insert(all.end(), {{"link", "gb_per_s", &linkGigabytesPerSecond}, {"link", "latency_us", &copyMicroseconds}});
    return all;
}

Result<Machine> loadMachine(const std::filesystem::path& path) {
    HS_ASSIGN(const std::string text, readText(path));
    return within("cannot read " + path.string(), format.read(text, decode));
}

Result<> saveMachine(Machine machine, const std::filesystem::path& path) {
    Json json = format.header();
    for (const Machine::Field& field : machine.fields())
        json[field.group][field.key] = *field.number;
    return writeWholeFile(path, dumpJson(json, 2) + "\n");
}

} // namespace halfscope
