#include "gpu/stretch_run.h"

#include "core/base/text.h"
#include "core/model/half_format.h"
#include "core/ranges/kernels.h"
#include "gpu/probed_run.h"

#include <mutex>

namespace halfscope {
namespace {

/// Minus infinity is no fault, since masks hold it.
bool hasPlusInfinity(const TensorView& tensor) {
    if (tensor.type == ElementType::Float32)
        return std::ranges::count(asFloats(tensor.data), Range::infinity) > 0;
    std::uint16_t infinity = 0;
    narrow(tensor.type, {&Range::infinity, 1}, {&infinity, 1});
    return std::ranges::count(std::span(reinterpret_cast<const std::uint16_t*>(tensor.data.data()), tensor.count),
                              infinity) > 0;
}

/// Collects what the probes see. One pass through the stretch's graph is a turn.
class Catcher {
public:
    Catcher(const Model& model, const Stretch& stretch) : m_model(model), m_stretch(stretch) {
        for (const ValueId input : stretch.inputs)
            if (!isFed(input))
                probed.push_back(input);
        for (const NodeId node : stretch.nodes)
            for (const ValueId id : present(model.nodes[node].outputs))
                if (const Value& value = model.values[id]; isOutput(id) ? canBeProbed(value) : isMeasured(value))
                    probed.push_back(id);
        sortUnique(probed);
    }

    static bool canBeProbed(const Value& value) {
        return value.type.element != ElementType::String &&
               (value.type.isTensor() || value.type.kind == ValueType::Kind::Unknown);
    }

    /// The sample itself holds those.
    [[nodiscard]] bool isFed(ValueId id) const {
        return m_model.values[id].graph == mainGraph && m_model.values[id].isGraphInput;
    }

    void startSample(std::size_t index, const Sample& sample) {
        m_turn = {.index = index};
        m_seen.clear();
        for (const ValueId input : m_stretch.inputs)
            if (const auto given = sample.find(m_model.values[input].name); isFed(input) && given != sample.end())
                m_turn.inputs[input] = given->second;
    }

    void see(ValueId id, const TensorView& tensor) {
        const std::scoped_lock lock(m_mutex);
        const bool isOfStretchGraph = m_model.values[id].graph == m_stretch.graph;
        // A tensor that comes again starts the next turn, also if it is that of a loop further out.
        if (m_seen.contains(id) || (!isOfStretchGraph && m_turn.inputs.contains(id)))
            endTurn();
        if (isOfStretchGraph)
            m_seen.insert(id);
        if (std::ranges::binary_search(m_stretch.inputs, id))
            m_turn.inputs[id] = {tensor.type, tensor.shape, {tensor.data.begin(), tensor.data.end()}};
        if (isOutput(id))
            m_turn.outputs[id] = {tensor.type, tensor.shape};
        if (isOfStretchGraph && isMeasurable(tensor.type)) {
            const Range range = measure(tensor.type, tensor.data);
            // A mask is as large in one sample as in the next.
            constexpr float mildestMask = -1e30F;
            m_turn.peak = std::max(m_turn.peak, range.min < mildestMask ? range.max : range.peak());
            m_turn.nonFiniteTensors += range.nan > 0 || (range.inf > 0 && hasPlusInfinity(tensor)) ? 1 : 0;
        }
    }

    void endTurn() {
        const auto badness = [](const CaughtSample& each) { return std::pair(each.nonFiniteTensors, each.peak); };
        const bool hasRun = !m_seen.empty() || m_stretch.graph == mainGraph;
        if (hasRun && hasAllInputs() && (!worst || badness(m_turn) > badness(*worst)))
            worst = m_turn;
        m_seen.clear();
        m_turn.peak = 0;
        m_turn.nonFiniteTensors = 0;
    }

    /// The turn under way is the one to keep, if the model has come as far as the stretch.
    bool keepFailed(const std::string& failure) {
        if (!hasAllInputs())
            return false;
        worst = m_turn;
        worst->failure = failure;
        return true;
    }

    std::vector<ValueId> probed;
    std::optional<CaughtSample> worst;

private:
    static bool isMeasured(const Value& value) {
        return value.type.isTensor() && isMeasurable(value.type.element) && !value.constant;
    }

    [[nodiscard]] bool isOutput(ValueId id) const { return std::ranges::binary_search(m_stretch.outputs, id); }

    [[nodiscard]] bool hasAllInputs() const {
        return std::ranges::all_of(m_stretch.inputs, [&](ValueId id) {
            const bool isOptional = isFed(id) && (m_model.values[id].constant || !m_model.values[id].type.isTensor());
            return isOptional || m_turn.inputs.contains(id);
        });
    }

    const Model& m_model;
    const Stretch& m_stretch;
    std::mutex m_mutex;
    CaughtSample m_turn;
    std::set<ValueId> m_seen;
};

} // namespace

Result<CaughtSample> catchSample(const Model& model, const Stretch& stretch, const SampleSource& samples,
                                 const Engine& engine, const JobContext& job) {
    Catcher catcher(model, stretch);
    for (const ValueId input : stretch.inputs)
        if (!catcher.isFed(input) && !Catcher::canBeProbed(model.values[input]))
            return fail("'{}' is of type {}, which cannot be caught; choose the node that makes it too, or leave the "
                        "inputs out",
                        model.values[input].id, describeType(model.values[input].type));

    bool isRunning = false;
    SampleSource watched = samples;
    watched.get = [&](std::size_t index) {
        return samples.get(index).map([&](Sample sample) {
            catcher.startSample(index, sample);
            isRunning = true;
            return sample;
        });
    };
    ProbedRun run{.probed = catcher.probed};
    run.onCpu = [&](OrtKernelContext*, std::int64_t slot, const TensorView& tensor) {
        catcher.see(catcher.probed[slot], tensor);
        return Result<>();
    };
    run.forgetSample = [] { return Result<>(); };
    run.afterSample = [&](std::size_t, const std::vector<Array>&, double) {
        catcher.endTurn();
        isRunning = false;
        return Result<>();
    };
    if (const Result<> ran = runProbed(model, watched, engine, run, job); !ran) {
        const Error& error = ran.error();
        if (!isRunning || error.isCancellation() || isOutOfMemory(error) || !catcher.keepFailed(error.message))
            return Failure(error);
    }
    if (!catcher.worst)
        return fail("no sample leads into {} of '{}', where the chosen nodes lie; give one that does",
                    printable(model.graphs[stretch.graph].attribute),
                    stretch.graph == mainGraph ? "" : model.nodes[model.graphs[stretch.graph].owner].id);

    // Where half precision is emulated, its tensors come as float32.
    for (auto& [id, array] : catcher.worst->inputs) {
        if (const ElementType type = model.values[id].type.element;
            isHalf(type) && array.type == ElementType::Float32) {
            std::vector<std::uint16_t> halves(asFloats(array.bytes).size());
            narrow(type, asFloats(array.bytes), halves);
            const std::span bytes = std::as_bytes(std::span(halves));
            array = {type, array.shape, {bytes.begin(), bytes.end()}};
        }
    }
    return std::move(*catcher.worst);
}

} // namespace halfscope
