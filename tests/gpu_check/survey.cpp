#include "tests/gpu_check/survey.h"

#include "core/base/text.h"

namespace halfscope::gpu_check {
namespace {

std::string textOf(const Json& value) {
    return value.is_string() ? value.get<std::string>() : "unknown";
}

} // namespace

Result<Survey> surveyMachine(Workbench& bench, bool isRehearsal) {
    HS_ASSIGN(const Json doctor, bench.cli({"doctor"}));
    Survey survey{
        {{"Halfscope", textOf(doctor.at("version"))}, {"ONNX Runtime", textOf(doctor.at("runtime_version"))}}};

    Words cards;
    for (const Json& card : doctor.at("devices"))
        cards.push_back(formatted("{}, compute capability {}, {}", textOf(card.at("name")),
                                  textOf(card.at("capability")), formatBytes(card.at("memory_bytes"))));
    survey.facts.emplace_back("CUDA card", cards.empty() ? "none" : join(cards, "; "));
    if (cards.empty())
        survey.absent.emplace_back("cuda");

    Words adapters;
    bool hasAdapter = false;
    for (const Json& adapter : doctor.at("adapters")) {
        const bool isSoftware = adapter.at("software");
        adapters.push_back(textOf(adapter.at("name")) + (isSoftware ? ", in software" : ""));
        hasAdapter = hasAdapter || isRehearsal || !isSoftware;
    }
    survey.facts.emplace_back("WebGPU adapter", adapters.empty() ? "none" : join(adapters, "; "));
    if (!hasAdapter)
        survey.absent.emplace_back("webgpu");

    Words faults;
    if (!doctor.at("cuda_usable").get<bool>())
        faults.push_back("CUDA: " + textOf(doctor.at("cuda_reason")));
    if (!doctor.at("webgpu_usable").get<bool>())
        faults.push_back("WebGPU: " + textOf(doctor.at("webgpu_reason")));
    else if (!hasAdapter)
        faults.emplace_back("WebGPU: there is only a software adapter");
    survey.fault = join(faults, "\n");
    return survey;
}

} // namespace halfscope::gpu_check
