#include "core/accuracy/tuner.h"

#include "core/precision/block_edits.h"

#include <numeric>
#include <set>

namespace halfscope {

namespace {

/// Moving an element counts as an operation, so that no node is free.
double operationsOf(const Model& model, const Work& work, NodeId node) {
    const ValueId output = model.nodes[node].output(0);
    return work.nodes[node].matrixOperations +
           std::max({work.nodes[node].otherOperations, output == none<ValueId> ? 0 : work.elements[output], 1.0});
}

class Tuner {
public:
    Tuner(PlanPtr start, const RangeTable& ranges, const Work& work, const TuningGoal& goal, const TryPlan& tryPlan,
          const JobContext& job)
        : m_start(std::move(start)), m_model(m_start->model()), m_ranges(ranges), m_work(work), m_goal(goal),
          m_tryPlan(tryPlan), m_job(job), m_worth(m_model.nodes.size()) {}

    Result<Tuned> run() {
        const Result<> searched = search();
        m_result.wasStopped = !searched && searched.error().isCancellation() && m_result.plan;
        if (!searched && !m_result.wasStopped)
            return Failure(searched.error());
        return m_result;
    }

private:
    using Nodes = std::set<NodeId>;

    Result<> search() {
        Nodes added;
        HS_TRY(attempt(added));
        for (int round = 0; !m_result.isMet && hasTrials(); ++round) {
            const std::size_t before = added.size();
            added.merge(worthBlocking(round));
            m_result.isOutOfReach = added.size() == before;
            if (m_result.isOutOfReach)
                return {};
            HS_TRY(attempt(added));
        }
        return prune(added);
    }

    [[nodiscard]] bool hasTrials() const { return m_result.trials.size() < m_goal.mostTrials; }

    [[nodiscard]] double costOf(NodeId node) const { return operationsOf(m_model, m_work, node); }

    /// Whether the limit holds with these nodes blocked too.
    Result<bool> attempt(const Nodes& added) {
        PlanOptions options = m_start->options;
        for (const NodeId node : added)
            options.blockList[{RuleKind::Node, m_model.nodes[node].id}] = Choice::Block;
        HS_ASSIGN(m_plan, replan(*m_start, m_ranges, options));
        const std::string stage = formatted("Trial {} of at most {}", m_result.trials.size() + 1, m_goal.mostTrials) +
                                  (m_result.plan ? formatted("; best so far: error {}, {:.1f}% in float32",
                                                             formatError(m_result.best.error, m_result.best.mismatch),
                                                             100 * m_result.best.fullShare)
                                                 : "");
        const JobContext job{m_job.stop,
                             [&](const Progress&) { m_job.report(stage, m_result.trials.size(), m_goal.mostTrials); }};
        HS_ASSIGN(m_verdict, m_tryPlan(m_plan, job));

        const Trial& trial = m_result.trials.emplace_back(added.size(), m_goal.errorOf(m_verdict),
                                                          fullShareOf(*m_plan, m_work), m_verdict.mismatch());
        const bool isMet = trial.error <= m_goal.maxError;
        if (!m_result.plan || (m_result.isMet ? isMet && trial.fullShare <= m_result.best.fullShare
                                              : trial.error < m_result.best.error)) {
            m_result.plan = m_plan;
            m_result.best = trial;
            m_result.isMet = isMet;
        }
        return isMet;
    }

    [[nodiscard]] bool isCandidate(NodeId node) const {
        return m_plan->nodes[node] == NodePlan{Precision::Half} && isBlockable(*m_plan, node);
    }

    /// Blocking an owner blocks all of its bodies, and a body that never ran adds no error. So those come last.
    [[nodiscard]] std::vector<NodeId> findCandidates() const {
        IdVector<GraphId, bool> hasRun(m_model.graphs.size());
        hasRun[mainGraph] = true;
        for (const NodeId node : m_model.nodes.ids())
            if (m_verdict.nodes[node].isKnown())
                hasRun[m_model.nodes[node].graph] = true;
        std::vector<NodeId> likely;
        std::vector<NodeId> last;
        for (const NodeId id : m_model.nodes.ids())
            if (const Node& node = m_model.nodes[id]; isCandidate(id))
                (node.bodies.empty() && hasRun[node.graph] ? likely : last).push_back(id);
        return likely.empty() ? last : likely;
    }

    /// The variance that a node adds. An error that grows in a float32 node comes from the rounding of its inputs.
    void addBlame(GraphId graph, IdVector<NodeId, double>& blame) const {
        const double rounding = std::ldexp(1.0, -2 * m_start->half->precisionBits) / 12;
        const auto passBack = [&](const std::vector<ValueId>& values, double amount) {
            for (const ValueId id : present(values))
                if (const Value& value = m_model.values[id];
                    value.producer != none<NodeId> && isFloat(value.type.element))
                    blame[value.producer] += amount;
        };
        for (const NodeId id : m_model.graphs[graph].nodes | std::views::reverse) {
            const Node& node = m_model.nodes[id];
            const double growth = std::min(m_verdict.nodes[id].growth, 1e3F);
            blame[id] += (growth * growth) + (isCandidate(id) ? rounding : 0);
            for (const GraphId body : node.bodies) {
                passBack(m_model.graphs[body].outputs, blame[id]);
                addBlame(body, blame);
            }
            passBack(node.inputs, blame[id] * (isCandidate(id) ? 0.25 : 0.5));
        }
    }

    /// The candidates that hold a share of the blame for the least cost. Each round takes more, and the last all.
    Nodes worthBlocking(int round) {
        IdVector<NodeId, double> blame(m_model.nodes.size());
        addBlame(mainGraph, blame);
        std::vector<NodeId> candidates = findCandidates();
        double total = 0;
        for (const NodeId node : candidates) {
            m_worth[node] = blame[node] / costOf(node);
            total += blame[node];
        }
        std::ranges::stable_sort(candidates, std::greater(), [&](NodeId node) { return m_worth[node]; });
        const double rounds = std::clamp(static_cast<double>(m_goal.mostTrials) / 2, 1.0, 12.0);
        const double share = round + 1 >= rounds ? 2 : 0.4 + (0.5 * round / rounds);
        Nodes chosen;
        for (double taken = 0; const NodeId node : candidates) {
            chosen.insert(node);
            taken += blame[node];
            if (taken >= share * total)
                break;
        }
        return chosen;
    }

    /// Tries to free groups of nodes, the costliest first. A group that is needed is halved.
    Result<> prune(Nodes added) {
        std::vector<NodeId> byWorth(added.begin(), added.end());
        std::ranges::stable_sort(byWorth, {}, [&](NodeId node) { return m_worth[node]; });
        std::multimap<double, std::span<const NodeId>, std::greater<>> groups;
        const auto halve = [&](std::span<const NodeId> group) {
            const auto addCost = [&](double sum, NodeId node) { return sum + costOf(node); };
            const double cost = std::accumulate(group.begin(), group.end(), 0.0, addCost);
            std::size_t middle = 1;
            for (double first = costOf(group.front()); middle + 1 < group.size() && first < cost / 2; ++middle)
                first += costOf(group[middle]);
            // The less worthy half is the likelier to go.
            groups.emplace(cost / 2, group.first(middle));
            groups.emplace(std::accumulate(group.begin() + std::ssize(group.first(middle)), group.end(), 0.0, addCost) /
                               2,
                           group.subspan(middle));
        };
        if (m_result.isMet && byWorth.size() > 1)
            halve(byWorth);
        while (!groups.empty() && hasTrials()) {
            const std::span<const NodeId> group = groups.extract(groups.begin()).mapped();
            Nodes fewer = added;
            for (const NodeId node : group)
                fewer.erase(node);
            HS_ASSIGN(const bool isMet, fewer.empty() ? Result<bool>(false) : attempt(fewer));
            if (isMet)
                added = std::move(fewer);
            else if (group.size() > 1)
                halve(group);
        }
        return {};
    }

    PlanPtr m_start;
    const Model& m_model;
    const RangeTable& m_ranges;
    const Work& m_work;
    const TuningGoal& m_goal;
    const TryPlan& m_tryPlan;
    const JobContext& m_job;
    IdVector<NodeId, double> m_worth; ///< Blame for its cost, when it was last in half precision.
    /// Those of the last trial.
    PlanPtr m_plan;
    Verdict m_verdict;
    Tuned m_result;
};

} // namespace

double fullShareOf(const Plan& plan, const Work& work) {
    const Model& model = plan.model();
    double full = 0;
    double all = 0;
    for (const NodeId node : model.nodes.ids()) {
        const bool computes = !model.nodes[node].is("Constant") && model.nodes[node].bodies.empty();
        const Precision precision = computes ? plan.nodes[node].precision : Precision::Other;
        full += precision == Precision::Full ? operationsOf(model, work, node) : 0;
        all += precision == Precision::Other ? 0 : operationsOf(model, work, node);
    }
    return all > 0 ? full / all : 0;
}

Result<Tuned> tune(const PlanPtr& start, const RangeTable& ranges, const Work& work, const TuningGoal& goal,
                   const TryPlan& tryPlan, const JobContext& job) {
    return Tuner(start, ranges, work, goal, tryPlan, job).run();
}

} // namespace halfscope
