#include "core/rewrite/fusion/engine.h"

#include "core/base/text.h"
#include "core/ops/schema_slots.h"
#include "core/rewrite/fusion/opset_upgrade.h"
#include "core/rewrite/fusion/patch_builder.h"

namespace halfscope {
namespace {

using Phase = FusionRule::Phase;

class Engine {
public:
    /// If `scope` is not empty, only the clean-up may replace other nodes than those.
    Engine(Draft& draft, const FusionOptions& options, const Target& target, std::vector<NodeId> scope)
        : m_draft(draft), m_options(options), m_target(target), m_scope(std::move(scope)) {}

    Result<FusionFindings> run(const JobContext& job) {
        if (m_options.rules.contains("decoder-attention"))
            m_draft.takesDecoderAttention = takesDecoderAttention();
        for (const Phase phase : {Phase::CleanUp, Phase::Kernels, Phase::Tidying, Phase::Neighbours}) {
            // One fold leads to another, and our Transposes sink step by step.
            const bool repeats = phase == Phase::CleanUp || phase == Phase::Tidying;
            m_hasChanged = true;
            for (int round = 0; round < (repeats ? 6 : 1) && std::exchange(m_hasChanged, false); ++round) {
                HS_TRY(job.checkpoint());
                runPhase(phase);
            }
        }
        for (auto& [place, miss] : m_misses)
            if (isWorthTelling(miss, place.first))
                m_findings.nearMisses.push_back(std::move(miss));
        for (FusionMatch& match : m_findings.matches)
            sortUnique(match.nodes);
        return std::move(m_findings);
    }

private:
    /// A miss is settled once its root is replaced, unless by a lesser form of the same fusion.
    [[nodiscard]] bool isWorthTelling(const NearMiss& miss, NodeId root) const {
        if (const auto taker = m_takerOf.find(root); taker != m_takerOf.end())
            return std::ranges::count(miss.rule->needs, taker->second->name) > 0;
        return !m_draft.histories[root].isGone;
    }

    [[nodiscard]] bool takesDecoderAttention() const {
        const auto attends = [](const Node& node) { return node.is("Softmax"); };
        if (!m_target.kernels || std::ranges::none_of(m_draft.nodes, attends))
            return true;
        return m_target.attendsWithCache && checkUpgrade(m_draft.source, attentionOpset) &&
               keepsKernels(m_draft.source, attentionOpset, m_target);
    }

    [[nodiscard]] bool isChosen(const FusionRule& rule) const {
        return rule.serves(m_target) && (!rule.isListed() || m_options.rules.contains(std::string(rule.name)));
    }

    void runPhase(Phase phase) {
        std::vector<const FusionRule*> together;
        for (const FusionRule& rule : fusionRules()) {
            if (rule.phase != phase || !isChosen(rule))
                continue;
            if (!rule.apply)
                removeDead(rule);
            else if (phase == Phase::Tidying)
                together.push_back(&rule);
            else
                sweep({&rule});
        }
        sweep(together);
    }

    void sweep(const std::vector<const FusionRule*>& rules) {
        for (const NodeId id : rules.empty() ? std::vector<NodeId>() : m_draft.liveNodes()) {
            for (const FusionRule* rule : rules) {
                const Node& node = m_draft.nodes[id];
                const bool isRoot = rule->roots.empty() || std::ranges::find(rule->roots, node.op) != rule->roots.end();
                if (isRoot && !m_draft.histories[id].isGone && node.schema && node.input(0) != none<ValueId> &&
                    node.output(0) != none<ValueId> && (rule->isListed() || touchesNew(id)))
                    attempt(*rule, id);
            }
        }
    }

    void removeDead(const FusionRule& rule) {
        const std::vector<NodeId> live = m_draft.liveNodes();
        for (const NodeId id : live | std::views::reverse) {
            const Node& node = m_draft.nodes[id];
            const auto isRead = [&](ValueId output) {
                return !m_draft.values[output].uses.empty() || m_draft.values[output].isGraphOutput;
            };
            if (!node.schema || !node.bodies.empty() || std::ranges::any_of(present(node.outputs), isRead))
                continue;
            const std::string matchId = formatted("{}:{}", rule.name, node.id);
            if (m_options.skipped.contains(matchId))
                continue;
            m_draft.remove(id);
            m_findings.matches.push_back({&rule, matchId, "", {m_draft.histories[id].anchor}});
        }
    }

    [[nodiscard]] bool touchesNew(NodeId id) const {
        return m_matchOf.contains(id) || std::ranges::any_of(present(m_draft.nodes[id].inputs), [&](ValueId input) {
                   return m_matchOf.contains(m_draft.values[input].producer);
               });
    }

    void attempt(const FusionRule& rule, NodeId root) {
        Matcher match(m_draft, m_options, m_target, root);
        PatchBuilder build(m_draft);
        Result<> outcome = rule.apply(match, build);
        NodeId stop = match.claims().empty() ? root : match.claims().back().node;
        std::vector<NodeId> stranded;
        if (outcome) {
            stranded = m_draft.strandedBy(build.patch());
            outcome = checkReaders(match, build.patch(), stranded, stop)
                          .and_then([&] { return checkNames(match.root(), build.patch()); })
                          .and_then([&] { return checkTarget(rule, build); });
        }
        if (outcome)
            commit(rule, root, std::move(build.patch()), stranded);
        else if (!outcome.error().message.empty() && rule.isListed())
            m_misses[{root, &rule}] = {&rule, m_draft.histories[stop].anchor, outcome.error().message};
    }

    /// Fails unless all that the match claims is read only inside it.
    Result<> checkReaders(const Matcher& match, const Patch& patch, const std::vector<NodeId>& stranded,
                          NodeId& stop) const {
        const auto goes = [&](NodeId node) { return std::ranges::binary_search(stranded, node); };
        // The last such node is the one to blame: those before it stay only for its sake.
        const Matcher::Claim* last = nullptr;
        for (const Matcher::Claim& claim : match.claims())
            if (!goes(claim.node) &&
                (!last || m_draft.histories[claim.node].anchor > m_draft.histories[last->node].anchor))
                last = &claim;
        if (last) {
            stop = last->node;
            for (const Use& use : m_draft.values[m_draft.nodes[stop].output(0)].uses)
                if (!goes(use.node))
                    return fail("{} is also read by {}", last->role, m_draft.nodes[use.node].id);
            return fail("{} is also a graph output", last->role);
        }
        const auto isFreed = [&](const auto& pair) { return goes(m_draft.values[pair.first].producer); };
        return std::ranges::all_of(patch.replaced, isFreed) ? Result<>() : noMatch();
    }

    /// Fails if a body would read an outer value by a name that means another there.
    [[nodiscard]] Result<> checkNames(const Node& root, const Patch& patch) const {
        std::vector<std::pair<ValueId, GraphId>> reads;
        for (const Patch::NewNode& node : patch.nodes)
            for (const ValueId input : present(node.inputs))
                reads.emplace_back(input, root.graph);
        for (const auto& [from, to] : patch.replaced)
            if (m_draft.isShadowed(to))
                for (const Use& use : m_draft.values[from].uses)
                    reads.emplace_back(to, m_draft.nodes[use.node].graph);
        for (const auto& [value, graph] : reads)
            if (m_draft.isShadowed(value) && m_draft.values[value].graph != graph)
                return fail("a body has a tensor of its own that is named like {}", m_draft.values[value].id);
        return {};
    }

    Result<> checkTarget(const FusionRule& rule, PatchBuilder& build) {
        const auto isDouble = [](const Patch::NewValue& value) { return value.type.element == ElementType::Float64; };
        if (rule.phase != Phase::CleanUp && rule.isListed() && std::ranges::any_of(build.patch().values, isDouble))
            return fail("it computes in float64, and fused operators take their constants in float32");
        const int opset = std::max(build.patch().opset, m_draft.opset);
        if (opset > m_draft.opset && !m_target.kernels && !m_options.raisesOpset)
            return fail("it takes opset {}, and the model has {}; let the opset be raised", opset, m_draft.opset);
        if (opset > m_draft.opset)
            HS_TRY(m_upgrades.contains(opset) ? m_upgrades[opset]
                                              : m_upgrades[opset] = checkUpgrade(m_draft.source, opset));
        for (const Patch::NewNode& made : build.patch().nodes)
            HS_TRY(checkNode(build, made, opset));
        return {};
    }

    [[nodiscard]] Result<> checkNode(const PatchBuilder& build, const Patch::NewNode& made, int opset) const {
        if (infoOf(made.domain, made.op).op.empty())
            return fail("Halfscope's table of operators has no row for {}", made.op);
        const std::shared_ptr<const onnx::NodeProto> proto = m_draft.protoOf(made);
        const Node node{.proto = proto.get(), .op = made.op, .domain = made.domain, .inputs = made.inputs};
        Candidate candidate{.model = m_draft.source,
                            .signature = {&node, findSchema(made.domain, made.op, made.domain.empty() ? opset : 1)}};
        Signature& signature = candidate.signature;
        for (const auto& [values, types] :
             {std::pair(&made.inputs, &signature.inputs), std::pair(&made.outputs, &signature.outputs)})
            for (const ValueId value : *values)
                types->push_back(value == none<ValueId>
                                     ? SlotType()
                                     : SlotType({ValueType::Kind::Tensor, build.typeOf(value).element}));
        for (const ValueId input : made.inputs)
            candidate.inputShapes.push_back(input == none<ValueId> ? Shape() : build.shapeOf(input));
        return m_target.accept(candidate).and_then([&] { return checkSchema(signature); });
    }

    static Result<> checkSchema(const Signature& signature) {
        for (std::size_t slot = 0; slot < signature.inputs.size(); ++slot) {
            const SlotType& type = signature.inputs[slot];
            if (type && !SlotRule(signature.schema, Side::Input, slot).allows(schemaTypeName({}, type->second)))
                return fail("{} does not take {}", signature.node->op, nameOf(type->second));
        }
        return {};
    }

    static std::string opOf(const Patch& patch) {
        const auto isOurs = [](const Patch::NewNode& node) {
            return isFusedOp(node.domain, node.op) || infoOf(node.domain, node.op).family == OpFamily::Normalization;
        };
        if (const auto main = std::ranges::find_if(patch.nodes, isOurs); main != patch.nodes.end())
            return std::string(main->op);
        if (!patch.nodes.empty())
            return std::string(patch.nodes.back().op);
        return patch.values.empty() ? "" : "Constant";
    }

    void commit(const FusionRule& rule, NodeId root, Patch patch, const std::vector<NodeId>& stranded) {
        Draft::History history{.anchor = m_draft.histories[m_draft.values[patch.replaced.back().first].producer].anchor,
                               .sumsInHalf = rule.sumsInHalf};
        FusionMatch match{&rule, formatted("{}:{}", rule.name, m_draft.nodes[history.anchor].id), opOf(patch)};
        std::vector<std::size_t> absorbed;
        for (const NodeId id : stranded) {
            const Draft::History& old = m_draft.histories[id];
            match.nodes.insert(match.nodes.end(), old.members.begin(), old.members.end());
            if (const auto earlier = m_matchOf.find(id); earlier != m_matchOf.end() && rule.isListed() &&
                                                         m_draft.nodes[id].op == m_findings.matches[earlier->second].op)
                absorbed.push_back(earlier->second);
        }
        history.members = match.nodes;
        const auto isInScope = [&](NodeId node) { return std::ranges::binary_search(m_scope, node); };
        if (!m_scope.empty() && rule.phase != Phase::CleanUp && rule.isListed() &&
            !std::ranges::all_of(match.nodes, isInScope))
            return;
        if (m_options.unpaying.contains(match.id)) {
            m_misses[{root, &rule}] = {&rule, history.anchor, std::string(rule.whyUnpaying)};
            return;
        }
        if (rule.isListed() && m_options.skipped.contains(match.id)) {
            match.state = FusionMatch::State::Skipped;
            if (std::ranges::find(m_findings.matches, match.id, &FusionMatch::id) == m_findings.matches.end())
                m_findings.matches.push_back(std::move(match));
            return;
        }
        const std::size_t index = record(std::move(match), absorbed, root);
        for (std::size_t added = 0; added < patch.nodes.size() && rule.phase != Phase::CleanUp; ++added)
            m_matchOf[static_cast<NodeId>(m_draft.nodes.size() + added)] = index;
        m_draft.apply(std::move(patch), stranded, root, history);
        if (m_draft.histories[root].isGone)
            m_takerOf[root] = &rule;
        m_hasChanged = true;
    }

    /// Returns the match that the patch belongs to. Tidying belongs to the one that called for it.
    std::size_t record(FusionMatch match, const std::vector<std::size_t>& absorbed, NodeId root) {
        std::vector<FusionMatch>& matches = m_findings.matches;
        if (!match.rule->isListed()) {
            auto cause = m_matchOf.find(root);
            for (const ValueId input : present(m_draft.nodes[root].inputs))
                cause = cause == m_matchOf.end() ? m_matchOf.find(m_draft.values[input].producer) : cause;
            if (match.op.empty()) // What only moved is still there.
                matches[cause->second].nodes.insert(matches[cause->second].nodes.end(), match.nodes.begin(),
                                                    match.nodes.end());
            return cause->second;
        }
        if (match.rule->amends && !absorbed.empty()) {
            matches.push_back(std::move(match));
            return absorbed.front();
        }
        for (const std::size_t earlier : absorbed) {
            matches[earlier].state = FusionMatch::State::Absorbed;
            match.nodes.insert(match.nodes.end(), matches[earlier].nodes.begin(), matches[earlier].nodes.end());
        }
        matches.push_back(std::move(match));
        return matches.size() - 1;
    }

    Draft& m_draft;
    const FusionOptions& m_options;
    const Target& m_target;
    std::vector<NodeId> m_scope;
    FusionFindings m_findings;
    std::map<std::pair<NodeId, const FusionRule*>, NearMiss> m_misses;
    /// For the nodes that fusions made.
    std::unordered_map<NodeId, std::size_t> m_matchOf;
    std::unordered_map<NodeId, const FusionRule*> m_takerOf;
    std::map<int, Result<>> m_upgrades;
    bool m_hasChanged = false;
};

} // namespace

Result<FusionFindings> applyRules(Draft& draft, const FusionOptions& options, const Target& target,
                                  const JobContext& job) {
    if (options.onlyMatch.empty())
        return Engine(draft, options, target, {}).run(job);

    Draft trial(draft.source);
    HS_ASSIGN(const FusionFindings all, Engine(trial, options, target, {}).run(job));
    const auto chosen = std::ranges::find(all.matches, options.onlyMatch, &FusionMatch::id);
    if (chosen == all.matches.end())
        return fail("no match has the id '{}'; the fusions command lists them", printable(options.onlyMatch));
    return Engine(draft, options, target, chosen->nodes).run(job);
}

} // namespace halfscope
