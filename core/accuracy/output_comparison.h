#pragma once

#include "core/accuracy/reading.h"
#include "core/accuracy/verdict.h"

namespace halfscope {

/// Compares one output of two models, sample by sample. What it cannot compare gets an infinite error.
class OutputComparison {
public:
    OutputComparison(std::string name, MeasureRules rules) : m_name(std::move(name)), m_rules(std::move(rules)) {}

    void add(const Array& wanted, const Array& found, const Detections& detections);
    /// The first call counts. See Verdict::Output for the words.
    void refuse(std::string mismatch, std::string note);

    [[nodiscard]] Verdict::Output result() const;

private:
    /// Sums over the elements of one sample.
    struct Tally {
        double product = 0;
        double wantedSquares = 0;
        double foundSquares = 0;
        bool isExact = true;
        std::uint64_t labels = 0;
        std::uint64_t wrongLabels = 0;
        double largestDifference = 0;
        bool isRefused = false;
        bool hasCompared = false; ///< Any element at all.
        bool hasSkipped = false;  ///< An element that is NaN in the original.
        std::optional<Reading> reading;

        [[nodiscard]] double cosine() const;
        [[nodiscard]] double wrongShare() const;
    };

    void compare(const Array& wanted, const Array& found, Tally& tally);
    void compareTensors(const Array& wanted, const Array& found, Tally& tally);
    void compareNumbers(std::span<const double> wanted, std::span<const double> found, Tally& tally);
    void refuse(Tally& tally, std::string mismatch, std::string note);
    [[nodiscard]] double errorOf(const Tally& tally) const;
    void addMeasure(Verdict::Output& output) const;

    std::string m_name;
    MeasureRules m_rules;
    std::optional<Criterion> m_criterion; ///< The first sample with any elements decides.
    std::vector<Tally> m_samples;
    std::string m_mismatch;
    std::string m_note;
    double m_peak = 0;
    double m_cosine = 1;
    Tally m_worstLabels;
};

} // namespace halfscope
