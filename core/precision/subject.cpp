#include "core/precision/subject.h"

#include "core/reader/load_model.h"

namespace halfscope {

Result<SubjectPtr> loadSubject(const std::filesystem::path& path, const JobContext& job) {
    HS_ASSIGN(const ModelPtr model, loadModel(path, job));
    return std::make_shared<Subject>(model, findScopes(*model), HalfSupport(*model));
}

} // namespace halfscope
