#include "core/precision/subject.h"

#include "core/base/saved_json.h"
#include "core/model/protos.h"
#include "core/reader/load_model.h"
#include "core/reader/model_file.h"

#include <unordered_set>

namespace halfscope {

Subject::Subject(ModelPtr loaded)
    : model(std::move(loaded)), scopes(findScopes(*model)), wasBlocked(model->nodes.size()) {
    const std::string* record = findMetadata(model->file->proto(), blocksKey);
    if (!record)
        return;
    std::unordered_set<std::string> outputs;
    for (const Json& name : Json::parse(*record, nullptr, false))
        if (name.is_string())
            outputs.insert(name.get<std::string>());
    for (const Value& value : model->values)
        if (value.producer != none<NodeId> && outputs.contains(std::string(value.name)))
            wasBlocked[value.producer] = true;
}

const HalfSupport& Subject::support(const HalfFormat& format, const Release& release) const {
    const std::scoped_lock lock(m_mutex);
    return m_support.try_emplace({format.element, release.name}, *model, format, release).first->second;
}

Result<SubjectPtr> loadSubject(const std::filesystem::path& path, const JobContext& job) {
    HS_ASSIGN(const ModelPtr model, loadModel(path, job));
    return std::make_shared<Subject>(model);
}

} // namespace halfscope
