#include "core/precision/subject.h"

#include "core/base/json_fwd.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"

#include <unordered_set>

namespace halfscope {

Subject::Subject(ModelPtr loaded)
    : model(std::move(loaded)), scopes(findScopes(*model)), wasBlocked(model->nodes.size()) {
    const std::string* record = findMetadata(model->file->proto(), blocksKey);
    if (!record)
        return;
    const std::vector<std::string> names = textsFromJson(*record);
    const std::unordered_set<std::string_view> outputs(names.begin(), names.end());
    for (const Value& value : model->values)
        if (value.producer != none<NodeId> && outputs.contains(value.name))
            wasBlocked[value.producer] = true;
}

const HalfSupport& Subject::support(const HalfFormat& format, const Target& target) const {
    const std::scoped_lock lock(m_mutex);
    return m_support.try_emplace({format.element, &target}, *model, format, target).first->second;
}

Result<SubjectPtr> loadSubject(const std::filesystem::path& path, const JobContext& job) {
    HS_ASSIGN(const ModelPtr model, loadModel(path, job));
    return std::make_shared<Subject>(model);
}

} // namespace halfscope
