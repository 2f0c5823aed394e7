#include "ui/document/standing.h"

#include "core/base/brief_text.h"
#include "core/base/text.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {
namespace {

using State = Standing::State;

QString describeUnseen(std::size_t count, const InputChoice& inputs) {
    const bool isFromPrompts = inputs.isRecorded() && inputs.media.empty();
    return toQt("Works on " + countOf(count, isFromPrompts ? "unseen prompt" : "unseen input"));
}

std::string describeSizes(std::uint64_t before, std::uint64_t after) {
    return formatted("{} → {}", formatBytes(before), formatBytes(after));
}

QString describeGains(const CheckResult& result) {
    std::vector<std::string> parts{result.figure, describeSizes(result.sourceBytes, result.bytes)};
    if (result.speedUp)
        parts.push_back(formatted("{:.2f}× the speed", *result.speedUp));
    if (result.fullNodes > 0)
        parts.push_back(countOf(result.fullNodes, "node") + " kept in float32");
    if (!result.warnings.empty())
        parts.push_back(countOf(result.warnings.size(), "warning"));
    if (result.isEmulated)
        parts.emplace_back("emulated on the CPU");
    std::erase(parts, "");
    return toQt(join(parts, " · "));
}

Standing unproven(const std::string& reason, const InputChoice& inputs) {
    if (inputs.isRandom())
        return {State::Unproven, "Random inputs only", "They understate real ranges, so this proves nothing."};
    if (inputs.isRecorded() && inputs.prompts.size() == 1 && inputs.media.empty())
        return {State::Unproven, "Not proven yet", "A proof takes a second prompt, which the plan has not seen."};
    return {State::Unproven, "Not proven", sentence(reason)};
}

} // namespace

Standing notChecked(const QString& hint) {
    return {State::NotChecked, "Not checked", hint};
}

Standing standingOf(const CheckResult& result) {
    if (result.delivery != Delivery::Kind::Converted)
        return {State::NotChecked, result.delivery == Delivery::Kind::Copied ? "Copied as it is" : "Left out",
                sentence(result.reason)};
    switch (result.proof) {
    case Proof::Proven:
        return {State::Works, describeUnseen(result.unseenGroups, result.project.inputs), describeGains(result)};
    case Proof::Unproven: return unproven(result.reason, result.project.inputs);
    case Proof::Failed: break;
    }
    return {State::Breaks, result.brokenNode.empty() ? "Breaks" : "Breaks at", sentence(result.reason),
            result.brokenNode};
}

Standing standingOf(const CheckReport& report, const InputChoice& inputs) {
    if (report.proof == Proof::Failed)
        return {State::Breaks, "Breaks", sentence(report.reason)};
    if (report.proof == Proof::Unproven)
        return unproven(report.reason, inputs);
    CheckResult total{.unseenGroups = SIZE_MAX};
    std::size_t converted = 0;
    for (const CheckResultPtr& model : std::views::values(report.models)) {
        if (model->delivery != Delivery::Kind::Converted)
            continue;
        ++converted;
        total.unseenGroups = std::min(total.unseenGroups, model->unseenGroups);
        total.sourceBytes += model->sourceBytes;
        total.warnings = model->warnings;
        total.bytes += model->bytes;
        total.fullNodes += model->fullNodes;
        total.isEmulated = total.isEmulated || model->isEmulated;
    }
    total.figure = countOf(converted, "model") + " converted";
    return {State::Works, describeUnseen(total.unseenGroups, inputs), describeGains(total)};
}

Standing outOfDate(const Standing& earlier) {
    const QString before = (earlier.headline + ' ' + toQt(asTrail(earlier.brokenNode))).trimmed();
    return {State::OutOfDate, "Out of date", "The plan or its inputs have changed. Before that: " + before + '.'};
}

QString hintFor(const std::filesystem::path& model, const InputChoice& inputs) {
    if (!inputs.isRandom())
        return "Check converts it, and compares the result with the original on your inputs.";
    switch (usualInputOf(model)) {
    case UsualInput::Prompts: return "Type a prompt, and press Check.";
    case UsualInput::Media: return "Drop a few pictures or recordings on the window, and press Check.";
    case UsualInput::Unknown: break;
    }
    return "Drop saved samples on the window for a proof, or press Check for a first look with random ones.";
}

} // namespace halfscope::ui
