#include "core/model/weight_stream.h"

#include "core/model/protos.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <thread>

namespace halfscope {
namespace {

constexpr std::uint64_t taskSize = std::uint64_t{8} << 20;
/// More threads than this only wait for memory and the disk.
constexpr unsigned mostThreads = 8;

struct Task {
    std::size_t tensor;
    std::uint64_t begin;
    std::uint64_t end;
};

Result<std::vector<Task>> splitIntoTasks(const TensorStore& store, std::span<const onnx::TensorProto* const> tensors) {
    std::vector<Task> tasks;
    for (std::size_t index = 0; index < tensors.size(); ++index) {
        HS_ASSIGN(const TensorStore::Address address, store.locate(*tensors[index]));
        const std::uint64_t size = byteSizeOf(*tensors[index]);
        std::uint64_t step = address.isRaw ? taskSize : size;
        if (address.recipe)
            step = address.recipe->rowBytes * (1 + (taskSize / address.recipe->rowBytes));
        for (std::uint64_t begin = 0; begin < size; begin += step)
            tasks.push_back({index, begin, std::min(size, begin + step)});
    }
    return tasks;
}

} // namespace

Result<> streamWeights(const TensorStore& store, std::span<const onnx::TensorProto* const> tensors,
                       std::string_view stage, const JobContext& job, const PieceSink& sink) {
    HS_ASSIGN(const std::vector<Task> tasks, splitIntoTasks(store, tensors));
    std::uint64_t total = 0;
    for (const Task& task : tasks)
        total += task.end - task.begin;

    std::atomic<std::size_t> next = 0;
    std::atomic<std::uint64_t> done = 0;
    const auto work = [&]() -> Result<> {
        for (std::size_t index = next++; index < tasks.size(); index = next++) {
            const Task& task = tasks[index];
            const auto result =
                store.stream(*tensors[task.tensor], task.begin, task.end, [&](std::uint64_t offset, auto bytes) {
                    return job.checkpoint().and_then([&] { return sink(task.tensor, offset, bytes); });
                });
            if (!result) {
                next = tasks.size();
                return result;
            }
            done += task.end - task.begin;
        }
        return {};
    };

    job.report(stage, 0, total);
    std::vector<std::future<Result<>>> workers(std::clamp(std::thread::hardware_concurrency(), 1U, mostThreads));
    for (auto& worker : workers)
        worker = std::async(std::launch::async, work);
    for (auto& worker : workers) {
        while (worker.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready)
            job.report(stage, done, total);
        HS_TRY(worker.get());
    }
    return {};
}

} // namespace halfscope
