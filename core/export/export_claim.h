#pragma once

#include "core/base/job.h"
#include "core/model/model_file.h"

namespace halfscope {

/// The sole right to export to one name. A model and its data take several steps to replace, so two exports at once
/// would mix their files, and a killed one leaves some behind. The claim is a locked file that says which.
class ExportClaim {
public:
    /// Fails if another export holds it. Removes what killed exports left in the folder, though no file of `source`.
    static Result<ExportClaim> take(const std::filesystem::path& target, const ModelFile& source,
                                    const JobContext& job);

    ExportClaim(ExportClaim&& other) noexcept
        : m_file(std::move(other.m_file)), m_isHeld(std::exchange(other.m_isHeld, false)) {}
    ExportClaim(const ExportClaim&) = delete;
    ExportClaim& operator=(ExportClaim&&) = delete;
    ExportClaim& operator=(const ExportClaim&) = delete;
    ~ExportClaim();

    /// A file in the folder, and the name under which it may be found later.
    struct Sighting {
        std::filesystem::path now;
        std::filesystem::path later;
    };

    /// If the export is killed, `data` is of no use when `model` is found, which shows how far the export came.
    struct Leftover {
        Sighting model;
        Sighting data;
    };

    [[nodiscard]] Result<> record(std::span<const Leftover> leftovers) const;

private:
    explicit ExportClaim(File file) : m_file(std::move(file)) {}

    File m_file;
    bool m_isHeld = true;
};

} // namespace halfscope
