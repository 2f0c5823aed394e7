// Times what must keep up with the user's edits. It prints the median milliseconds as JSON.

#include "core/base/saved_json.h"
#include "core/placement/placement.h"
#include "core/rewrite/fusion/fuse.h"
#include "tests/fixtures.h"
#include <chrono>
#include <iostream>

using namespace halfscope;
using namespace halfscope::test;

namespace {

double millisecondsOf(const std::function<void()>& work) {
    std::array<double, 9> times{};
    for (double& time : times) {
        const auto start = std::chrono::steady_clock::now();
        work();
        time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

} // namespace

int main(int count, char** values) try {
    const SubjectPtr subject = must(loadSubject(count > 1 ? values[1] : ""));
    const Stage source{subject->model, std::make_shared<RangeTable>(constantRanges(*subject->model))};
    const PlanPtr plan = must(makePlan(subject, *source.ranges, {}));
    const Pass fuse = fusionPass({allFusionRules()});
    std::cout << dumpJson({{"place as it is", millisecondsOf([&] { predictPlacementAsItIs(*plan); })},
                           {"place as planned", millisecondsOf([&] { predictPlacement(*plan); })},
                           {"find all fusions and build the fused model",
                            millisecondsOf([&] { must(fuse(source, *plan->target, {})); })}});
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
