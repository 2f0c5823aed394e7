#include "core/accuracy/judge.h"

#include "core/base/text.h"
#include "core/model/scale_record.h"
#include "core/ops/op_info.h"
#include "core/ranges/range_table.h"

namespace halfscope {

namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
/// Converters may give a mask any hugely negative value.
constexpr float mildestMask = -1e8F;
/// GPUs may flush smaller numbers to zero.
constexpr double smallestNormalHalf = 0x1p-14;
/// Optimizations reorder float32 sums. What they add up to this is no fault of the conversion.
constexpr double optimizersRounding = 1e-4;

/// Negative if they cannot be compared.
float relativeError(const Glimpse& wanted, const Glimpse& found, double rescaler) {
    if (wanted.count != found.count || wanted.count == 0)
        return -1;
    double difference = 0;
    double norm = 0;
    bool hasMask = wanted.nonFinite > 0;
    for (std::size_t index = 0; index < wanted.elements.size(); ++index) {
        const double want = wanted.elements[index];
        const double got = found.elements[index] * rescaler;
        const bool isMasked = want < mildestMask && got < 0;
        hasMask = hasMask || isMasked;
        if (std::isfinite(want) && !isMasked) {
            norm += want * want;
            difference += (got - want) * (got - want);
        }
    }
    if (!std::isfinite(difference) || (found.nonFinite > 0 && !hasMask))
        return infinity;
    return static_cast<float>(std::sqrt(norm > 0 ? difference / norm : difference));
}

/// Whether elements of a typical size or more have become exactly zero, which no rounding does.
bool hasLostElements(const Glimpse& wanted, const Glimpse& found) {
    if (wanted.count != found.count || wanted.count == 0 || wanted.nonFinite > 0)
        return false;
    double magnitudes = 0;
    for (const float element : wanted.elements)
        magnitudes += std::abs(element);
    const double typical = std::max(magnitudes / static_cast<double>(wanted.elements.size()), smallestNormalHalf);
    for (std::size_t index = 0; index < wanted.elements.size(); ++index)
        if (found.elements[index] == 0 && std::abs(wanted.elements[index]) >= typical * 0.99)
            return true;
    return false;
}

void mergeMeasure(Verdict::Output& output, const Verdict::Output& other) {
    if (other.excess > output.excess) {
        output.excess = other.excess;
        output.figure = other.figure;
    }
    if (output.topAgreement && other.topAgreement)
        output.topAgreement = std::min(*output.topAgreement, *other.topAgreement);
    for (std::size_t sample = 0; sample < other.excessBySample.size(); ++sample)
        output.excessBySample[sample] = std::max(output.excessBySample[sample], other.excessBySample[sample]);
}

} // namespace

Judge::Judge(const Model& original, const Model& converted)
    : m_original(&original), m_converted(&converted), m_tensors(original, converted),
      m_originalProbes(activationsOf(original)), m_convertedProbes(activationsOf(converted)),
      m_errors(original.values.size(), -1) {
    const ScaleRecord originalScales = recordedScales(original);
    const ScaleRecord convertedScales = recordedScales(converted);
    for (const ValueId id : m_convertedProbes) {
        // Both records go by the source's ids, and the export may have renamed the tensor.
        const ValueId counterpart = m_tensors.of(id);
        const auto exponentIn = [&](const ScaleRecord& record) {
            const auto entry =
                counterpart == none<ValueId> ? record.end() : record.find(original.values[counterpart].id);
            return entry == record.end() ? 0 : entry->second;
        };
        m_rescalers.push_back(std::ldexp(1.0F, exponentIn(convertedScales) - exponentIn(originalScales)));
        const auto found = std::ranges::equal_range(m_originalProbes, counterpart);
        m_counterparts.push_back(found.empty() ? std::nullopt
                                               : std::optional<std::size_t>(found.begin() - m_originalProbes.begin()));
    }
}

Result<Judge> Judge::create(const Model& original, const Model& converted, const MeasureRules& rules) {
    Judge judge(original, converted);
    const std::vector<ValueId>& wanted = original.graphs[mainGraph].outputs;
    const std::vector<ValueId>& found = converted.graphs[mainGraph].outputs;
    for (const ValueId output : wanted) {
        const std::string_view name = original.values[output].name;
        const auto same = std::ranges::find(found, name, [&](ValueId each) { return converted.values[each].name; });
        if (same == found.end() && wanted.size() != found.size())
            return fail("the converted model has no output '{}'; is it a conversion of this original?",
                        printable(name));
        judge.m_outputSlots.push_back(same == found.end() ? judge.m_outputs.size()
                                                          : static_cast<std::size_t>(same - found.begin()));
        judge.m_outputs.emplace_back(std::string(name), rules);
    }
    judge.m_optimizedOutputs = judge.m_outputs;
    return judge;
}

void Judge::compareOutputs(std::vector<OutputComparison>& comparisons, const std::vector<Array>& wanted,
                           const std::vector<Array>& found) const {
    const std::vector<ValueId>& outputs = m_original->graphs[mainGraph].outputs;
    const auto slotNamed = [&](std::string_view word) {
        const auto has = [&](ValueId id) { return m_original->values[id].name.find(word) != std::string_view::npos; };
        return static_cast<std::size_t>(std::ranges::find_if(outputs, has) - outputs.begin());
    };
    Detections detections;
    if (const std::size_t logits = slotNamed("logit"); logits < outputs.size() && slotNamed("box") < outputs.size())
        detections = findDetections(wanted[logits], found[m_outputSlots[logits]]);
    for (std::size_t slot = 0; slot < comparisons.size(); ++slot)
        comparisons[slot].add(wanted[slot], found[m_outputSlots[slot]], detections);
}

void Judge::add(const Trace& ofOriginal, const Trace& ofConverted) {
    compareOutputs(m_outputs, ofOriginal.outputs, ofConverted.outputs);
    for (std::size_t slot = 0; slot < m_counterparts.size(); ++slot) {
        if (const auto counterpart = m_counterparts[slot]) {
            float& error = m_errors[m_originalProbes[*counterpart]];
            error = std::max(
                error, relativeError(ofOriginal.probes[*counterpart], ofConverted.probes[slot], m_rescalers[slot]));
        }
    }
    findFirstNonFinite(ofOriginal, ofConverted);
    findFirstZeroed(ofOriginal, ofConverted);
    ++m_samples;
}

void Judge::addOptimized(const Trace& ofOriginal, const std::vector<Array>& outputs) {
    m_ranOptimized = true;
    compareOutputs(m_optimizedOutputs, ofOriginal.outputs, outputs);
}

void Judge::failOptimized(const std::string& reason) {
    m_ranOptimized = true;
    OutputComparison failed("", {});
    failed.refuse("run fails", reason);
    m_optimizedOutputs.assign(m_outputs.size(), failed);
}

void Judge::mergeOptimized(Verdict& verdict) const {
    for (std::size_t slot = 0; slot < m_optimizedOutputs.size(); ++slot) {
        const Verdict::Output optimized = m_optimizedOutputs[slot].result();
        Verdict::Output& output = verdict.outputs[slot];
        verdict.optimizedError = std::max(verdict.optimizedError.value_or(0), optimized.maxError);
        mergeMeasure(output, optimized);
        if (optimized.maxError <= output.maxError + optimizersRounding)
            continue;
        output.maxError = optimized.maxError;
        output.cosine = optimized.cosine;
        output.mismatch = optimized.mismatch;
        output.note =
            "with the runtime's default optimizations" + (optimized.note.empty() ? "" : ", " + optimized.note);
    }
}

void Judge::findFirstZeroed(const Trace& ofOriginal, const Trace& ofConverted) {
    enum class State : std::uint8_t { Sound, Overflowed, Zeroed };
    IdVector<ValueId, State> states(m_converted->values.size());
    for (std::size_t slot = 0; slot < m_counterparts.size(); ++slot) {
        const ValueId id = m_convertedProbes[slot];
        const Glimpse* wanted = m_counterparts[slot] ? &ofOriginal.probes[*m_counterparts[slot]] : nullptr;
        const NodeId producer = m_converted->values[id].producer;
        if (ofConverted.probes[slot].nonFinite > (wanted ? wanted->nonFinite : 0))
            states[id] = State::Overflowed;
        if (!wanted || producer == none<NodeId> || !hasLostElements(*wanted, ofConverted.probes[slot]))
            continue;
        states[id] = State::Zeroed;
        // A comparison that rounding has flipped makes zeros too, and those are judged by the outputs alone.
        const Node& node = m_converted->nodes[producer];
        const auto reads = [&](State state) {
            return std::ranges::any_of(present(node.inputs), [&](ValueId input) { return states[input] == state; });
        };
        if (reads(State::Overflowed) || (has(node, Trait::DividesByOwnSum) && !reads(State::Zeroed)))
            m_firstZeroed = std::min(m_firstZeroed, producer);
    }
}

void Judge::findFirstNonFinite(const Trace& ofOriginal, const Trace& ofConverted) {
    // A tensor that the original lacks may hold whatever its inputs may.
    IdVector<ValueId, bool> mayBeNonFinite(m_converted->values.size());
    for (std::size_t slot = 0; slot < std::min(m_counterparts.size(), m_firstNonFinite); ++slot) {
        const ValueId id = m_convertedProbes[slot];
        const NodeId producer = m_converted->values[id].producer;
        if (const auto counterpart = m_counterparts[slot])
            mayBeNonFinite[id] = ofOriginal.probes[*counterpart].nonFinite > 0;
        else if (producer != none<NodeId>)
            mayBeNonFinite[id] = std::ranges::any_of(present(m_converted->nodes[producer].inputs),
                                                     [&](ValueId input) { return mayBeNonFinite[input]; });
        if (ofConverted.probes[slot].nonFinite > 0 && !mayBeNonFinite[id] && producer != none<NodeId>) {
            m_firstNonFinite = slot;
            m_sampleOfNonFinite = m_samples;
        }
    }
}

IdVector<NodeId, Verdict::NodeError> Judge::nodeErrors() const {
    IdVector<ValueId, float> carried = m_errors;
    const auto worstOf = [&](const std::vector<ValueId>& values) {
        float worst = 0;
        for (const ValueId value : present(values))
            worst = std::max(worst, carried[value]);
        return worst;
    };
    // A tensor that the conversion removed passes on the error of its inputs.
    for (const Node& node : m_original->nodes)
        for (const ValueId output : present(node.outputs))
            if (m_errors[output] < 0 && isFloat(m_original->values[output].type.element))
                carried[output] = worstOf(node.inputs);

    IdVector<NodeId, Verdict::NodeError> errors;
    for (const Node& node : m_original->nodes) {
        float before = worstOf(node.inputs);
        for (const GraphId body : node.bodies) // What grew in a body did not grow in its owner.
            before = std::max(before, worstOf(m_original->graphs[body].outputs));
        Verdict::NodeError result;
        for (const ValueId output : present(node.outputs))
            result.error = std::max(result.error, m_errors[output]);
        result.growth = result.error > before ? std::sqrt((result.error - before) * (result.error + before)) : 0;
        errors.add(result);
    }
    return errors;
}

Verdict Judge::verdict() const {
    Verdict verdict{.nodes = nodeErrors()};
    for (const OutputComparison& output : m_outputs)
        verdict.outputs.push_back(output.result());
    if (m_ranOptimized)
        mergeOptimized(verdict);
    if (m_firstZeroed != none<NodeId>)
        verdict.firstZeroed = m_converted->nodes[m_firstZeroed].id;
    if (m_firstNonFinite == SIZE_MAX)
        return verdict;
    const Node* first = &m_converted->nodes[m_converted->values[m_convertedProbes[m_firstNonFinite]].producer];
    verdict.firstNonFinite = first->name.empty() ? first->id : std::string(first->name);
    verdict.sampleOfNonFinite = m_sampleOfNonFinite;
    verdict.firstNonFiniteId = first->id;
    for (ValueId id = m_convertedProbes[m_firstNonFinite];
         id != none<ValueId> && verdict.firstNonFiniteInOriginal == none<NodeId>;) {
        const ValueId counterpart = m_tensors.of(id);
        const NodeId producer = m_converted->values[id].producer;
        verdict.firstNonFiniteInOriginal =
            counterpart == none<ValueId> ? none<NodeId> : m_original->values[counterpart].producer;
        id = producer == none<NodeId> ? none<ValueId> : m_converted->nodes[producer].input(0);
    }
    return verdict;
}

} // namespace halfscope
