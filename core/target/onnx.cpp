#include "core/target/cuda_launch_limits.h"
#include "core/target/targets.h"

namespace halfscope {
namespace {

/// Standard operators, for any runtime. CUDA is among those, so its faults are avoided too.
class OnnxTarget final : public Target {
public:
    explicit OnnxTarget(const Release& itsRelease) : Target(itsRelease), m_gpu(named("cuda", itsRelease.name)) {
        sumsSkipNormsInHalf = m_gpu.sumsSkipNormsInHalf;
    }

    [[nodiscard]] Result<> accept(const Candidate& candidate) const override { return checkCudaLaunch(candidate); }
    [[nodiscard]] const Target& gpu() const override { return m_gpu; }

private:
    const Target& m_gpu;
};

} // namespace

std::unique_ptr<Target> makeOnnxTarget(const Release& release) {
    return std::make_unique<OnnxTarget>(release);
}

} // namespace halfscope
