#include "core/interchange/runtime_log.h"

#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/base/text_file.h"

#include <re2/re2.h>

namespace halfscope {

namespace {

constexpr std::string_view cpuProvider = "CPUExecutionProvider";

/// Null for a provider whose placement we do not predict.
const Target* gpuNamed(std::string_view provider) {
    for (const std::string_view key : Target::keys())
        if (const Target& target = Target::named(key, {}); target.isGpu() && target.provider == provider)
            return &target;
    return nullptr;
}

Failure refuseProvider(std::string_view provider, const Target& gpu) {
    if (const Target* other = gpuNamed(provider))
        return fail("it is from a run on {}, and the prediction is for {}; choose the target {}", provider, gpu.title,
                    other->key);
    return fail("it is from a run on {}, and only the placement of {} and the CPU can be compared; run the model with "
                "{} first",
                printable(provider), gpu.title, gpu.provider);
}

Device deviceNamed(std::string_view provider) {
    return provider == cpuProvider ? Device::Cpu : Device::Gpu;
}

class Tally {
public:
    Tally(const Model& model, const Target& gpu)
        : result{.devices = IdVector<NodeId, Device>(model.nodes.size()), .gpu = &gpu}, m_model(&model) {}

    /// Returns the model's node of that name, or none.
    NodeId add(std::string_view op, const std::string& name, std::string_view provider) {
        if (op == "MemcpyFromHost" || op == "MemcpyToHost") {
            ++result.copies;
            return none<NodeId>;
        }
        count(provider, 1);
        NodeId node = find(name);
        if (node == none<NodeId>)
            node = findRenamed(op, name);
        if (node == none<NodeId>) {
            ++result.strangers;
        } else {
            ++matched;
            result.devices[node] = deviceNamed(provider);
        }
        return node;
    }

    void count(std::string_view provider, std::size_t nodes) {
        (provider == cpuProvider ? result.onCpu : result.onGpu) += nodes;
    }

    std::size_t matched = 0;
    Measurement result;

private:
    /// A node in a body has a longer id than its name.
    NodeId find(const std::string& name) {
        if (const auto found = m_model->nodeById.find(name); found != m_model->nodeById.end())
            return found->second;
        if (m_byName.empty())
            for (const NodeId id : m_model->nodes.ids())
                m_byName.emplace(m_model->nodes[id].name, id);
        const auto found = m_byName.find(name);
        return found == m_byName.end() || name.empty() ? none<NodeId> : found->second;
    }

    /// A node whose layout the runtime has changed gets a suffix.
    NodeId findRenamed(std::string_view op, const std::string& name) {
        const NodeId node = find(name.substr(0, name.rfind("_token_")));
        const bool fits =
            node != none<NodeId> && m_model->nodes[node].op == op && result.devices[node] == Device::Automatic;
        return fits ? node : none<NodeId>;
    }

    const Model* m_model;
    std::unordered_map<std::string_view, NodeId> m_byName;
};

Result<Measurement> finish(const Tally& tally) {
    if (tally.matched == 0)
        return fail("none of the nodes that it names is in this model");
    return tally.result;
}

/// One session's part of a log.
class LogReader {
public:
    LogReader(const Model& model, const Target& gpu) : tally(model, gpu), m_model(&model) {}

    void read(const std::string& line) {
        static const RE2 all(R"(All nodes placed on \[(\w+)\]\. Number of nodes: (\d+))");
        static const RE2 heading(R"(Node\(s\) placed on \[(\w+)\])");
        static const RE2 entry(R"((?:^|VerifyEachNodeIsAssignedToAnEp\]) +(\w+) \((.*)\)\s*$)");
        std::string first;
        std::string second;
        if (std::size_t count = 0; RE2::PartialMatch(line, all, &first, &count)) {
            std::ranges::fill(tally.result.devices, deviceNamed(first));
            for (const NodeId id : m_model->nodes.ids())
                if (m_model->nodes[id].is("Constant"))
                    tally.result.devices[id] = Device::Automatic;
            tally.matched = count - std::min(count, m_addedCopies);
            tally.count(first, tally.matched);
            tally.result.copies = m_addedCopies;
            m_isNameless = true;
            setProvider(first);
        } else if (RE2::PartialMatch(line, heading, &first)) {
            setProvider(first);
        } else if (!m_isNameless && !m_provider.empty() && RE2::PartialMatch(line, entry, &first, &second)) {
            tally.add(first, second, m_provider);
        }
    }

    /// How surely the session is this model's. TensorRT and its like rename the nodes that they take, so among
    /// sessions that name none of the model's, theirs comes first: refusing it is better than reading another.
    [[nodiscard]] std::tuple<std::size_t, bool, bool> likelihood() const {
        return {m_isNameless ? 0 : tally.matched, !otherProvider.empty(), m_isNameless};
    }

    void setAddedCopies(std::size_t count) { m_addedCopies = count; }

    Tally tally;
    std::string otherProvider; ///< The first that is neither the CPU's nor the target's.

private:
    void setProvider(const std::string& provider) {
        m_provider = provider;
        if (otherProvider.empty() && provider != cpuProvider && provider != tally.result.gpu->provider)
            otherProvider = provider;
    }

    const Model* m_model;
    std::string m_provider;
    bool m_isNameless = false;
    std::size_t m_addedCopies = 0;
};

Result<Measurement> parseLog(const Model& model, const Target& gpu, std::string text) {
    RE2::GlobalReplace(&text, R"(\x1b\[[0-9;]*m)", ""); // Colours.
    RE2::GlobalReplace(&text, R"(\r\n?)", "\n");
    std::vector<LogReader> sessions;
    std::size_t addedCopies = 0;
    for (const std::string_view line : split(text, '\n')) {
        if (line.find("Add Memcpy") != std::string_view::npos)
            ++addedCopies;
        else if (line.find("Node placements") != std::string_view::npos)
            sessions.emplace_back(model, gpu).setAddedCopies(std::exchange(addedCopies, 0));
        else if (!sessions.empty())
            sessions.back().read(std::string(line));
    }
    if (sessions.empty())
        return fail("it lists no node placements; set log_severity_level to 0 in the session's options, and save what "
                    "it prints");
    const LogReader& session = *std::ranges::max_element(sessions, {}, &LogReader::likelihood);
    if (!session.otherProvider.empty())
        return refuseProvider(session.otherProvider, gpu);
    return finish(session.tally);
}

/// Only a few keys of the kernels' events are kept, since such files are large.
Result<Measurement> parseProfiling(const Model& model, const Target& gpu, const std::string& text) {
    constexpr std::string_view suffix = "_kernel_time";
    struct Timed {
        std::string op;
        std::string provider;
        std::vector<double> microseconds;
    };
    std::map<std::string, Timed> byName;
    std::size_t runs = 0;
    const auto take = [&](int /*depth*/, Json::parse_event_t event, const Json& json) {
        if (event != Json::parse_event_t::object_end || !json.contains("cat"))
            return true;
        const std::string name = json.value("name", "");
        runs += name == "model_run" ? 1 : 0;
        if (json["cat"] == "Node" && name.ends_with(suffix)) {
            const Json& args = json.at("args");
            const Timed first{args.at("op_name"), args.at("provider")};
            byName.try_emplace(name.substr(0, name.size() - suffix.size()), first)
                .first->second.microseconds.push_back(json.at("dur"));
        }
        return false;
    };
    try {
        std::ignore = Json::parse(text, take);
    } catch (const Json::exception&) {
        return fail("it is cut short, or is not ONNX Runtime's profiling JSON; call end_profiling() before copying it");
    }
    if (byName.empty())
        return fail("it times no node; run the model before end_profiling()");

    Tally tally(model, gpu);
    tally.result.seconds = IdVector<NodeId, double>(model.nodes.size());
    for (auto& [name, timed] : byName) {
        if (timed.provider != cpuProvider && timed.provider != tally.result.gpu->provider) {
            tally.result.gpu = gpuNamed(timed.provider);
            if (!tally.result.gpu)
                return refuseProvider(timed.provider, gpu);
            tally.result.givesTimesAlone = true;
        }
        // The median leaves out the first run's warming up. A node in a loop runs several times.
        std::vector<double>& times = timed.microseconds;
        std::ranges::sort(times);
        if (const NodeId node = tally.add(timed.op, name, timed.provider); node != none<NodeId>)
            tally.result.seconds[node] = times[(times.size() - 1) / 2] * 1e-6 * static_cast<double>(times.size()) /
                                         static_cast<double>(std::max<std::size_t>(runs, 1));
    }
    if (tally.result.givesTimesAlone)
        std::ranges::fill(tally.result.devices, Device::Automatic);
    return finish(tally);
}

bool isProfiling(std::string_view text) {
    return RE2::PartialMatch(text.substr(0, 200), R"(^\s*(\[\s*\{|\{\s*"traceEvents"))");
}

} // namespace

Result<Measurement> parseMeasurement(const Model& model, const Target& gpu, std::string text) {
    return isProfiling(text) ? parseProfiling(model, gpu, text) : parseLog(model, gpu, std::move(text));
}

Result<Measurement> loadMeasurement(const Model& model, const Target& gpu, const std::filesystem::path& path) {
    HS_ASSIGN(std::string text, readText(path));
    return within("cannot read " + path.string(), parseMeasurement(model, gpu, std::move(text)));
}

bool looksLikeMeasurement(std::string_view start) {
    return isProfiling(start) ? start.find("\"cat\"") != std::string_view::npos
                              : RE2::PartialMatch(start, R"(\[[VIW]:onnxruntime)");
}

} // namespace halfscope
