#include "gpu/job/recording.h"

#include "core/base/paths.h"
#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/model/model_file.h"
#include "core/pipeline/file_stamps.h"
#include "core/pipeline/recording_scripts.h"
#include "gpu/job/child_process.h"
#include "gpu/platform.h"

namespace halfscope {
namespace {

namespace fs = std::filesystem;

using Paths = std::vector<fs::path>;
using TakeLine = std::function<void(std::string_view)>;

#ifdef _WIN32
constexpr std::array pythonNames{"python", "py"};
#else
constexpr std::array pythonNames{"python3", "python"};
#endif

/// A recording is complete once its folder has this file. It holds the stamps of what the recording depends on.
constexpr const char* sealName = "seal";

Result<int> runPython(const SampleRequest& request, std::vector<std::string> arguments, const TakeLine& takeLine,
                      const JobContext& job) {
    std::vector<std::string> names(pythonNames.begin(), pythonNames.end());
    if (!request.python.empty())
        names = {request.python.string()};
    arguments.emplace(arguments.begin());
    for (const std::string& name : names) {
        arguments.front() = name;
        HS_ASSIGN(const std::optional<int> code, runChild(arguments, takeLine, job));
        // A Windows without Python has a python.exe that only points to its Store.
        constexpr int notInstalled = 9009;
        if (code && *code != notInstalled)
            return *code;
    }
    return fail("{} was not found. Install Python 3.9 or later, and in it: pip install optimum-onnx onnxruntime "
                "transformers. Then activate that environment, or name its Python with --python",
                names.front());
}

Result<> startOver(const fs::path& folder) {
    std::error_code error = removeTree(folder);
    if (!error)
        fs::create_directories(folder, error);
    return error ? fail("cannot make the folder {}: {}", folder.string(), error.message()) : Result<>();
}

/// What the program read, as sitecustomize.py has listed it.
Paths filesReadBy(const fs::path& recording) {
    const std::string listing = readWholeFile(recording / "read").value_or("");
    const std::vector<std::string_view> lines = split(listing, '\n');
    return {lines.begin(), lines.end()};
}

Result<int> runUsersProgram(const SampleRequest& request, const Steps& steps) {
    const JobContext job = steps.start("running " + printable(join(request.program, " ")));
    const auto show = [&](std::string_view line) {
        constexpr std::string_view warningMark = "halfscope-warning ";
        if (line.starts_with(warningMark))
            steps.warn({printable(line.substr(warningMark.size()))});
        else
            steps.note("| " + printable(line));
    };
    if (request.program.front().ends_with(".py"))
        return runPython(request, request.program, show, job);
    HS_ASSIGN(const std::optional<int> code, runChild(request.program, show, job));
    if (!code)
        return fail("the program '{}' was not found; activate the environment that has it, or give its full path",
                    printable(request.program.front()));
    return *code;
}

Result<Paths> recordProgram(const SampleRequest& request, const std::string& basis, const ScratchFolder& scripts,
                            WorkFolder& work, const Steps& steps) {
    std::error_code ignored;
    const fs::path folder =
        work.use("program", basis + fs::current_path(ignored).string() + join(request.program, "\n"));
    // A file among the arguments may be read by other means than Python's.
    Paths named;
    std::ranges::copy_if(request.program, std::back_inserter(named),
                         [&](const std::string& word) { return fs::is_regular_file(word, ignored); });
    const auto seal = [&] { return stampsOf(named) + stampsOf(filesReadBy(folder)); };
    if (!request.isFresh && readWholeFile(folder / sealName) == seal()) {
        steps.note("reusing the samples from the program's last run; --fresh runs it again");
        return Paths{folder / "samples"};
    }

    HS_TRY(startOver(folder));
    std::string searched = scripts.path().string();
    if (const char* others = std::getenv("PYTHONPATH"); others && *others != 0)
        searched += formatted("{}{}", pathListSeparator, others);
    setEnvironment("PYTHONPATH", searched.c_str());
    setEnvironment("HALFSCOPE_RECORDING", folder.string().c_str());
    HS_ASSIGN(const int code, runUsersProgram(request, steps));
    if (code != 0)
        return fail("the program ended with exit code {}, so its samples are not used", code);
    if (!fs::exists(folder / "samples", ignored))
        return fail("the program ran no model that could be recorded. It must call ONNX Runtime from Python, and "
                    "Python must not be started with -I, -E or -S");
    HS_TRY(writeWholeFile(folder / sealName, seal()));
    return Paths{folder / "samples"};
}

Result<Paths> findMedia(const Paths& named) {
    Paths files;
    for (const fs::path& path : named) {
        std::error_code ignored;
        const fs::path whole = absolutePath(path);
        if (!fs::is_directory(path, ignored)) {
            HS_TRY(File::openToRead(path));
            files.push_back(whole);
            continue;
        }
        HS_ASSIGN(Paths found, visibleFilesIn(whole));
        std::erase_if(found, [](const fs::path& file) {
            return file.filename().string().starts_with('.') || !isMediaFile(file);
        });
        if (found.empty())
            return fail("the folder {} holds no picture or recording", path.string());
        std::ranges::copy(found, std::back_inserter(files));
    }
    return files;
}

/// `cases` are as run_pipeline.py takes them. Each is sealed as it is done, so that an interrupted run is not lost.
Result<> runShippedScript(const Pipeline& pipeline, const SampleRequest& request, const Json& cases,
                          const ScratchFolder& scripts, const Steps& steps) {
    const Json order{{"source", absolutePath(pipeline.root).string()},
                     {"steps", request.inputs.steps == 0 ? Json() : Json(request.inputs.steps)},
                     {"cases", cases}};
    HS_TRY(writeWholeFile(scripts / "request.json", dumpJson(order)));
    const JobContext job =
        steps.start(formatted("running the original in Python, on {}", countOf(cases.size(), "input")));
    std::size_t done = 0;
    std::string cause;
    std::vector<std::string> printed;
    const auto takeLine = [&](std::string_view line) {
        constexpr std::string_view errorMark = "halfscope-error ";
        if (line == "halfscope-done" && done < cases.size()) {
            std::ignore =
                writeWholeFile(fs::path(cases[done++]["folder"].get<std::string>()).replace_filename(sealName), "");
            job.report("Recording", done, cases.size());
        } else if (line.starts_with(errorMark)) {
            cause = printable(line.substr(errorMark.size()));
        } else {
            printed.push_back(printable(line));
        }
    };
    job.report("Recording", 0, cases.size());
    HS_ASSIGN(const int code,
              runPython(request, {(scripts / "run_pipeline.py").string(), (scripts / "request.json").string()},
                        takeLine, job));
    if (code == 0 && done == cases.size())
        return {};
    if (!cause.empty())
        return fail("{}", cause);
    for (const std::string& line : printed)
        steps.note("| " + line);
    // The window shows the error without those notes, and Python's last line names the exception.
    const std::string lastLine = printed.empty() ? "" : formatted(" ({})", printed.back());
    return fail("Python could not run {}, and ended with exit code {}{}. If the model needs other handling, name your "
                "own program after --",
                pipeline.root.string(), code, lastLine);
}

Result<Paths> recordCases(const Pipeline& pipeline, const SampleRequest& request, const std::string& basis,
                          const ScratchFolder& scripts, WorkFolder& work, const Steps& steps) {
    HS_ASSIGN(const Paths media, findMedia(request.inputs.media));
    Paths roots;
    Json missing = Json::array();
    // With both kinds, the shorter list starts over until the longer is used up.
    for (std::size_t index = 0; index < std::max(media.size(), request.inputs.prompts.size()); ++index) {
        const Json prompt = request.inputs.prompts.empty()
                                ? Json()
                                : Json(request.inputs.prompts[index % request.inputs.prompts.size()]);
        const fs::path file = media.empty() ? fs::path() : media[index % media.size()];
        const fs::path folder = work.use(
            "input", formatted("{} {} {} {}", basis, request.inputs.steps, dumpJson(prompt), stampsOf({file})));
        if (std::ranges::count(roots, folder / "samples") > 0)
            continue;
        roots.push_back(folder / "samples");
        if (std::error_code ignored; !request.isFresh && fs::exists(folder / sealName, ignored))
            continue;
        HS_TRY(startOver(folder));
        missing.push_back({{"prompt", prompt}, {"media", file.string()}, {"folder", roots.back().string()}});
    }
    if (missing.size() < roots.size())
        steps.note(formatted("reusing the samples of {}", countOf(roots.size() - missing.size(), "input")));
    if (!missing.empty())
        HS_TRY(runShippedScript(pipeline, request, missing, scripts, steps));
    return roots;
}

/// The files whose change makes a recording stale. A model's tokenizer and configs lie beside it.
Result<Paths> filesBehind(const Pipeline& pipeline) {
    if (pipeline.isFolder)
        return visibleFilesIn(pipeline.root);
    HS_ASSIGN(const auto model, ModelFile::read(pipeline.root));
    Paths files;
    std::ranges::transform(model->store().files(), std::back_inserter(files), &DataFile::path);
    for (const char* name : {"config.json", "preprocessor_config.json", "tokenizer.json", "tokenizer_config.json"})
        files.push_back(model->path().parent_path() / name);
    return files;
}

} // namespace

Result<std::vector<std::string>> readPrompts(const fs::path& file) {
    HS_ASSIGN(std::string text, readText(file));
    if (!isUtf8(text) || text.find('\0') != std::string::npos)
        return fail("{} is not UTF-8 text; save it as that, with one prompt a line", file.string());
    std::ranges::replace(text, '\r', '\n');
    std::vector<std::string> prompts;
    for (const std::string_view line : split(text, '\n'))
        if (!trimmed(line).empty())
            prompts.emplace_back(trimmed(line));
    if (prompts.empty())
        return fail("{} holds no prompt; write one a line", file.string());
    return prompts;
}

Result<Paths> recordSamples(const Pipeline& pipeline, const SampleRequest& request, WorkFolder& work,
                            const Steps& steps) {
    HS_ASSIGN(const ScratchPtr scripts, ScratchFolder::create());
    HS_ASSIGN(const std::string version, writeRecordingScripts(scripts->path()));
    HS_ASSIGN(const Paths files, filesBehind(pipeline));
    const std::string basis = version + stampsOf(files);
    setEnvironment("PYTHONUNBUFFERED", "1");
    // On Windows, Python would write to a pipe in the local code page.
    setEnvironment("PYTHONIOENCODING", "utf-8:backslashreplace");
    if (request.program.empty())
        return recordCases(pipeline, request, basis, *scripts, work, steps);
    return recordProgram(request, basis, *scripts, work, steps);
}

} // namespace halfscope
