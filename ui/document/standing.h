#pragma once

#include "ui/document/check_result.h"

namespace halfscope::ui {

/// The answer to "will it work?", in words.
struct Standing {
    enum class State : std::uint8_t { NotChecked, Unproven, Works, Breaks, OutOfDate };

    State state = State::NotChecked;
    QString headline;
    QString detail;
    std::string brokenNode; ///< Its name follows the headline, as a link.
};

/// `hint` says what to do first.
Standing notChecked(const QString& hint);
Standing standingOf(const CheckResult& result);
/// For all models of a pipeline.
Standing standingOf(const CheckReport& report, const InputChoice& inputs);
Standing outOfDate(const Standing& earlier);

/// What a model with no real inputs yet should be given, as a sentence.
QString hintFor(const std::filesystem::path& model, const InputChoice& inputs);

} // namespace halfscope::ui
