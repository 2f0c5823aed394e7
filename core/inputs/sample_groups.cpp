#include "core/inputs/sample_groups.h"

#include "core/base/digest.h"
#include "core/base/text.h"
#include "core/model/typed_fields.h"

#include <deque>
#include <numeric>

namespace halfscope {
namespace {

/// Up to this size an array is a setting, such as a timestep or the newest token.
constexpr std::size_t largestSetting = 16;

std::size_t sizeOf(const Array& array) {
    return std::accumulate(array.shape.begin(), array.shape.end(), std::size_t{1}, std::multiplies());
}

std::vector<double> elementsOf(const Array& array) {
    return decodeNumbers(array.type, array.bytes).value_or(std::vector<double>());
}

bool isBlankState(const Array& array) {
    return isFloat(array.type) && array.shape.size() >= 2 &&
           std::ranges::all_of(elementsOf(array), [](double number) { return number == 0; });
}

/// A cache, or a recurrent state, is empty or zero at the first step alone.
bool hasFilledState(const Array& atStart, const Array& now) {
    return isBlankState(atStart) && !isBlankState(now);
}

/// Masks and positions start alike for every prompt.
bool isEvenlySpaced(const Array& array) {
    const std::vector<double> numbers = elementsOf(array);
    const auto width = static_cast<std::size_t>(array.shape.back());
    for (std::size_t index = 2; index < std::min(width, numbers.size()); ++index)
        if (numbers[index] - numbers[index - 1] != numbers[1] - numbers[0])
            return false;
    return true;
}

/// Whether `now` is `before` with more on one axis, as a cache or a text grows.
bool hasGrownFrom(const Array& before, const Array& now) {
    if (before.shape.size() != now.shape.size() || before.bytes.empty() || now.bytes.size() <= before.bytes.size())
        return false;
    const auto axis = std::ranges::mismatch(before.shape, now.shape).in1;
    const auto blocks = std::accumulate(before.shape.begin(), axis, std::size_t{1}, std::multiplies());
    const std::size_t oldBlock = before.bytes.size() / blocks;
    const std::size_t newBlock = now.bytes.size() / blocks;
    for (std::size_t block = 0; block < blocks; ++block)
        if (!std::ranges::equal(std::span(before.bytes).subspan(block * oldBlock, oldBlock),
                                std::span(now.bytes).subspan(block * newBlock, oldBlock)))
            return false;
    return !isEvenlySpaced(before);
}

/// Such as a prompt's embedding. Masks and ids are whole numbers, and recur by chance.
bool isSameComputedArray(const Array& first, const Array& second) {
    return isFloat(first.type) && sizeOf(first) > largestSetting && first.bytes == second.bytes &&
           std::ranges::any_of(elementsOf(first), [](double number) { return number != std::floor(number); });
}

/// As a latent is from one step of denoising to the next.
bool isCorrelated(const Array& first, const Array& second) {
    if (!isFloat(first.type) || first.shape != second.shape || sizeOf(first) <= largestSetting)
        return false;
    const auto centred = [](std::vector<double> numbers) {
        const double mean = std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
        for (double& number : numbers)
            number -= mean;
        return numbers;
    };
    const auto dot = [](const std::vector<double>& left, const std::vector<double>& right) {
        return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
    };
    const std::vector<double> before = centred(elementsOf(first));
    const std::vector<double> now = centred(elementsOf(second));
    return first.bytes != second.bytes && before.size() == now.size() &&
           dot(before, now) > 0.7 * std::sqrt(dot(before, before) * dot(now, now));
}

/// More than one new token in each row of a padded buffer.
bool differsMuch(const Array& first, const Array& second) {
    if (first.type != second.type || first.shape != second.shape || first.texts != second.texts)
        return true;
    if (first.bytes == second.bytes)
        return false;
    const std::vector<double> before = elementsOf(first);
    const std::vector<double> now = elementsOf(second);
    const auto changed = std::transform_reduce(before.begin(), before.end(), now.begin(), std::int64_t{0}, std::plus(),
                                               std::not_equal_to());
    return first.shape.size() < 2 ? changed > 1 : changed > first.shape.front();
}

bool isRowOfTokens(const Array& first, const Array& /*second*/) {
    return isInteger(first.type) && !first.shape.empty() && first.shape.back() >= 8;
}

bool isChangedSetting(const Array& first, const Array& second) {
    return sizeOf(first) <= largestSetting && first.bytes != second.bytes;
}

bool holdsForAnyInput(const Sample& earlier, const Sample& now, bool (*holds)(const Array&, const Array&)) {
    return std::ranges::any_of(now, [&](const auto& input) {
        const auto other = earlier.find(input.first);
        return other != earlier.end() && holds(other->second, input.second);
    });
}

/// Follows one run of samples.
class StepDetector {
public:
    bool startsGroup(Sample sample) {
        const bool isStart = m_recent.empty() || !continues(sample);
        if (isStart)
            m_first = sample;
        m_recent.push_back(std::move(sample));
        if (m_recent.size() > 2) // Guidance may call the model twice a step, with two embeddings.
            m_recent.pop_front();
        return isStart;
    }

private:
    [[nodiscard]] bool continues(const Sample& sample) const {
        if (sample.size() > 1 && holdsForAnyInput(m_first, sample, hasFilledState))
            return true;
        if (holdsForAnyInput(m_recent.back(), sample, hasGrownFrom))
            return true;
        if (holdsForAnyInput(m_recent.back(), sample, isRowOfTokens) &&
            !holdsForAnyInput(m_recent.back(), sample, differsMuch))
            return true;
        return std::ranges::any_of(m_recent, [&](const Sample& earlier) {
            return holdsForAnyInput(earlier, sample, isChangedSetting) &&
                   (holdsForAnyInput(earlier, sample, isSameComputedArray) ||
                    holdsForAnyInput(earlier, sample, isCorrelated));
        });
    }

    Sample m_first;
    std::deque<Sample> m_recent;
};

struct SamplePlace {
    std::size_t source;
    std::size_t index;
};

SampleSource joined(const std::vector<SampleSource>& sources, const std::vector<SamplePlace>& places) {
    SampleSource all = sources.empty() ? SampleSource() : sources.front();
    all.count = places.size();
    all.get = [sources, places](std::size_t at) { return sources[places[at].source].get(places[at].index); };
    all.nameOf = [sources, places](std::size_t at) { return sources[places[at].source].nameOf(places[at].index); };
    return all;
}

} // namespace

std::string digestOfSample(const Sample& sample) {
    std::string parts;
    for (const auto& [name, array] : sample) {
        const std::string_view bytes(reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size());
        parts += formatted("\n{} {} {}", name, nameOf(array.type), digestOf(bytes));
        for (const std::int64_t size : array.shape)
            parts += formatted(" {}", size);
        for (const std::string& text : array.texts)
            parts += digestOf(text);
    }
    return digestOf(parts);
}

SampleSource concatenated(const std::vector<SampleSource>& sources) {
    std::vector<SamplePlace> places;
    for (std::size_t source = 0; source < sources.size(); ++source)
        for (std::size_t index = 0; index < sources[source].count; ++index)
            places.push_back({.source = source, .index = index});
    return joined(sources, places);
}

SampleSource subsetOf(const SampleSource& samples, const std::vector<std::size_t>& indices) {
    std::vector<SamplePlace> places;
    places.reserve(indices.size());
    for (const std::size_t index : indices)
        places.push_back({.source = 0, .index = index});
    return joined({samples}, places);
}

std::vector<std::size_t> GroupedSamples::indicesIn(const Groups& groups) const {
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < groupOf.size(); ++index)
        if (groups.contains(groupOf[index]))
            indices.push_back(index);
    return indices;
}

Result<GroupedSamples> groupSamples(const std::vector<SampleSource>& sources, Grouping grouping,
                                    const JobContext& job) {
    GroupedSamples grouped;
    std::vector<SamplePlace> places;
    std::set<std::string> known;
    for (std::size_t source = 0; source < sources.size(); ++source) {
        StepDetector detector;
        bool isNewGroup = true;
        for (std::size_t index = 0; index < sources[source].count; ++index) {
            HS_TRY(job.checkpoint());
            HS_ASSIGN(Sample sample, sources[source].get(index));
            const std::string digest = digestOfSample(sample);
            if (grouping == Grouping::Detect && detector.startsGroup(std::move(sample)))
                isNewGroup = true;
            if (!known.insert(digest).second)
                continue;
            grouped.groupOf.push_back(isNewGroup ? grouped.groupCount() : grouped.groupOf.back());
            grouped.digests.push_back(digest);
            places.push_back({.source = source, .index = index});
            isNewGroup = false;
        }
    }
    grouped.samples = joined(sources, places);
    return grouped;
}

Groups groupsToHoldOut(std::size_t count) {
    if (count < 2)
        return {};
    const std::size_t held = std::clamp<std::size_t>(count / 3, std::min<std::size_t>(2, count - 1), count - 1);
    Groups groups;
    for (std::size_t number = 0; number < held; ++number)
        groups.insert(count - 1 - (number * count / held));
    return groups;
}

} // namespace halfscope
