"""Run a Python program as it is, and record what it feeds to ONNX Runtime, for Halfscope to profile with.

Each model gets a folder of .npz samples. Needs only what the program needs: numpy and onnxruntime.
"""

from __future__ import annotations

import argparse
import atexit
import builtins
import contextlib
import ctypes
import functools
import hashlib
import importlib.machinery
import inspect
import itertools
import json
import math
import os
import runpy
import shlex
import shutil
import subprocess
import sys
import threading
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

# numpy and onnxruntime are imported late: programs set thread counts and library paths before they import them.
if TYPE_CHECKING:
    from numpy.typing import NDArray

_SESSION_MODULE = "onnxruntime.capi.onnxruntime_inference_collection"
_MANIFEST = "capture.json"
_ELEMENT_TYPES = {
    1: "float32",
    2: "uint8",
    3: "int8",
    4: "uint16",
    5: "int16",
    6: "int32",
    7: "int64",
    9: "bool",
    10: "float16",
    11: "float64",
    12: "uint32",
    13: "uint64",
    16: "bfloat16",
}
_TENSOR_TYPES = {f"tensor({name})": name for name in _ELEMENT_TYPES.values()}
_TENSOR_TYPES.update({"tensor(float)": "float32", "tensor(double)": "float64"})


class _Buffer(NamedTuple):
    """A tensor known only by its address."""

    device: str
    element: str
    shape: tuple[int, ...]
    address: int


def _say(text: str) -> None:
    with contextlib.suppress(OSError, ValueError):  # The program may have closed the stream.
        print(f"capture_inputs: {text}", file=sys.stderr)


def _copy_from_cuda(target: int, source: int, size: int) -> None:
    """Goes to the driver, the one CUDA library whose name does not change with the version."""
    driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        if status := getattr(driver, function)(*arguments):
            raise RuntimeError(f"{function} failed with CUDA error {status}")

    device_ordinal_attribute = 9
    ordinal, device, context = ctypes.c_int(), ctypes.c_int(), ctypes.c_void_p()
    call("cuInit", 0)
    call("cuPointerGetAttribute", ctypes.byref(ordinal), device_ordinal_attribute, ctypes.c_uint64(source))
    call("cuDeviceGet", ctypes.byref(device), ordinal)
    with contextlib.ExitStack() as undo:
        call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        undo.callback(call, "cuDevicePrimaryCtxRelease_v2", device)
        call("cuCtxPushCurrent_v2", context)
        undo.callback(call, "cuCtxPopCurrent_v2", ctypes.byref(ctypes.c_void_p()))
        call("cuCtxSynchronize")  # Another stream may still be writing the input.
        call("cuMemcpyDtoH_v2", ctypes.c_void_p(target), ctypes.c_uint64(source), ctypes.c_size_t(size))


def _read_buffer(buffer: _Buffer) -> NDArray[Any]:
    import numpy as np

    if buffer.device not in ("cpu", "cuda", "gpu"):
        raise ValueError(f"memory on the device {buffer.device!r} cannot be read")
    array = np.empty(math.prod(buffer.shape), "uint16" if buffer.element == "bfloat16" else buffer.element)
    if array.size:
        copy = ctypes.memmove if buffer.device == "cpu" else _copy_from_cuda
        copy(array.ctypes.data, buffer.address, array.nbytes)
    if buffer.element == "bfloat16":
        array = (array.astype(np.uint32) << 16).view(np.float32)
    return array.reshape(buffer.shape)


def _read_value(value: Any, element: str) -> NDArray[Any]:
    import numpy as np

    if isinstance(value, _Buffer):
        return _read_buffer(value)
    if hasattr(value, "is_tensor_sequence"):  # An OrtValue, wrapped or not.
        device = value.device_name().lower()
        if device not in ("cpu", "cuda"):
            return np.array(value.numpy())
        return _read_buffer(_Buffer(device, _TENSOR_TYPES[value.data_type()], tuple(value.shape()), value.data_ptr()))
    return np.array(value, "float32" if element == "bfloat16" else element, order="C")


def _read_feed(session: Any, feed: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    declared = {value.name: value.type for value in (*session.get_inputs(), *session.get_overridable_initializers())}
    arrays = {}
    for name, value in feed.items():
        if value is None:  # An optional input that is left out.
            continue
        kind = declared[name]
        element = _TENSOR_TYPES.get(kind[len("optional(") : -1] if kind.startswith("optional(") else kind)
        if element is None:
            raise ValueError(f"the input {name!r} is a {kind}, and samples hold only tensors of numbers")
        arrays[name] = _read_value(value, element)
    return arrays


def _samples(folder: Path) -> list[Path]:
    return list(folder.glob("[0-9]*.npz"))


def _add_sample(folder: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    import numpy as np

    for number in itertools.count(len(_samples(folder))):
        sample, partial = folder / f"{number:06}.npz", folder / f".{number:06}.partial"
        # Creating the partial file reserves the number against other processes.
        try:
            partial.touch(exist_ok=False)
        except FileExistsError:
            continue
        if not sample.exists():
            break
        partial.unlink()
    try:
        # numpy.savez would take an input named "file" for its own parameter.
        with zipfile.ZipFile(partial, "w") as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.save(entry, array, allow_pickle=False)
        partial.rename(sample)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def _identity(model: Path | None) -> tuple[Path, Path] | None:
    """The folder counts too: one linked graph file can stand beside different weights."""
    return (model.parent.resolve(), model.resolve()) if model else None


def _captured_models(root: Path) -> dict[Path, Path | None]:
    """Each folder of samples, and the model that it is for."""
    models = {}
    for manifest in sorted(root.glob(f"[!.]*/{_MANIFEST}")):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            model = json.loads(manifest.read_bytes())["model"]
            models[manifest.parent] = None if model is None else Path(model)
    return models


class _Recording:
    """The samples of one model, from all its sessions."""

    def __init__(self, root: Path, name: str, model: Path | None) -> None:
        self.root, self.name, self.model = root, name, model
        self.folder: Path | None = None
        self.calls = self.taken = self.past_cap = 0
        self.has_warned = False
        self.lock = threading.Lock()

    def is_due(self, wants: Callable[[int], bool], cap: int) -> bool:
        with self.lock:
            self.calls += 1
            if not wants(self.calls):
                return False
            if self.taken == cap:
                self.past_cap += 1
                return False
            self.taken += 1
            return True

    def give_back(self, error: Exception | None = None) -> None:
        """A call that left no sample does not count toward the cap."""
        with self.lock:
            self.taken -= 1
            if error and not self.has_warned:
                self.has_warned = True
                _say(f"warning: a call of {self.name} was not recorded: {error}. Later failures are not reported.")

    def save(self, session: Any, arrays: Mapping[str, NDArray[Any]]) -> None:
        with self.lock:
            if self.folder:
                _add_sample(self.folder, arrays)
            else:
                self.folder = self._save_first([value.name for value in session.get_inputs()], arrays)

    def _save_first(self, inputs: list[str], arrays: Mapping[str, NDArray[Any]]) -> Path:
        if folder := self._earlier_folder():
            _add_sample(folder, arrays)
            return folder
        # A folder appears whole, so that none is ever found without a sample or a manifest.
        partial = self.root / f".{os.urandom(8).hex()}.partial"
        partial.mkdir(parents=True)
        try:
            model = str(self.model) if self.model else None
            manifest = {"format": "halfscope-capture", "version": 1, "model": model, "inputs": inputs}
            (partial / _MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
            _add_sample(partial, arrays)
            names = itertools.chain([self.name], (f"{self.name}-{number}" for number in itertools.count(2)))
            while not (folder := self._earlier_folder()):  # Another process may make it meanwhile.
                folder = self.root / next(names)
                try:
                    if not os.path.lexists(folder):
                        partial.rename(folder)
                        return folder
                except OSError:
                    if not folder.exists():
                        raise
            _add_sample(folder, arrays)
            return folder
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _earlier_folder(self) -> Path | None:
        for folder, model in _captured_models(self.root).items():
            if _identity(model) == _identity(self.model) and (model or folder.name.startswith(self.name)):
                return folder
        return None


class Recorder:
    """Records each model's calls below `root`. `wants` is asked with the number of a call, counted from 1."""

    def __init__(self, root: Path, wants: Callable[[int], bool], cap: int) -> None:
        self.root, self.wants, self.cap = root, wants, cap
        self.recordings: dict[object, _Recording] = {}
        self.earlier_counts = {folder: len(_samples(folder)) for folder in _captured_models(root)}

    def start(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime otherwise reports to its makers as it is imported.
        if _SESSION_MODULE in sys.modules:
            self._patch(sys.modules[_SESSION_MODULE])
        else:
            sys.meta_path.insert(0, _PatchingFinder(self._patch))

    def move_to(self, root: Path) -> None:
        """Starts over in another folder, with the same sessions."""
        self.root = root
        for recording in self.recordings.values():
            recording.root, recording.folder = root, None
            recording.calls = recording.taken = 0

    def _patch(self, module: ModuleType) -> None:
        """Changes the classes themselves, which reaches every alias and subclass of them."""
        session, binding = module.InferenceSession, module.IOBinding
        _after(session, "__init__", self._note_model)
        for method in ("run", "run_async", "run_with_ort_values"):
            self._record(session, method, lambda _outputs, feed, *_: feed)
        self._record(session, "run_with_ortvaluevector", lambda _options, names, values, *_: dict(zip(names, values)))
        self._record(session, "run_with_iobinding", lambda bound, *_: _bound_inputs(bound))
        _after(binding, "bind_cpu_input", _note_array)
        _after(binding, "bind_input", _note_buffer)
        _after(binding, "bind_ortvalue_input", lambda bound, name, value: _bound_inputs(bound).update({name: value}))
        _after(binding, "clear_binding_inputs", lambda bound: _bound_inputs(bound).clear())

    def _note_model(self, session: Any, source: Any, *_: object) -> None:
        if isinstance(source, bytes):
            model, name = None, f"bytes-{hashlib.sha256(source).hexdigest()[:8]}"
        else:
            named = Path(source).absolute()
            model = Path(os.path.normpath(named))
            if _identity(model) != _identity(named):  # A ".." came after a link.
                model = named.parent.resolve() / named.name
            name = (model.parent.name if model.stem == "model" else model.stem).lstrip(".") or "model"
        recording = self.recordings.setdefault(_identity(model) or name, _Recording(self.root, name, model))
        vars(session)["_halfscope_recording"] = recording

    def _record(self, owner: type, method: str, feed_of: Callable[..., Mapping[str, Any]]) -> None:
        original = getattr(owner, method, None)
        if original is None:
            return

        @functools.wraps(original)
        def run(session: Any, *arguments: Any, **keywords: Any) -> Any:
            recording = vars(session).get("_halfscope_recording")
            if not recording or not recording.is_due(self.wants, self.cap):
                return original(session, *arguments, **keywords)
            # Read before the run, which may write over an input; save after it, since it may refuse the feed.
            failure = None
            try:
                arrays = _read_feed(session, feed_of(*_in_order(original, session, *arguments, **keywords)[1:]))
            except Exception as error:
                failure = error
            try:
                result = original(session, *arguments, **keywords)
            except BaseException:
                recording.give_back()
                raise
            try:
                if failure:
                    raise failure
                recording.save(session, arrays)
            except Exception as error:
                recording.give_back(error)
            return result

        setattr(owner, method, run)

    def report(self) -> None:
        models = _captured_models(self.root)
        counts = {folder: len(_samples(folder)) for folder in models}
        for folder, count in counts.items():
            if added := count - self.earlier_counts.get(folder, 0):
                _say(f"{folder}: recorded {added} of its {count} samples")
        for recording in self.recordings.values():
            if recording.past_cap:
                _say(f"{recording.name}: --max {self.cap} left out the last {recording.past_cap} calls that were due")
        if counts == self.earlier_counts:
            _say("nothing was recorded. Only this process and its forks are watched.")
            return
        for command in self._commands(models):
            words = ["halfscope-cli", "profile", *map(str, command)]
            _say(f"next: {subprocess.list2cmdline(words) if os.name == 'nt' else shlex.join(words)}")

    def _commands(self, models: Mapping[Path, Path | None]) -> Iterator[Sequence[object]]:
        apart = dict(models)
        with contextlib.suppress(ValueError):  # No model is a file, or they are on several drives.
            pipeline = os.path.commonpath([model.parent for model in models.values() if model])
            yield pipeline, "--inputs", self.root, "-o", f"{self.root}-profiles"
            apart = {folder: model for folder, model in models.items() if not model}
        for folder, model in apart.items():
            yield model or "MODEL", "--inputs", folder, "-o", f"{folder.name}.profile"


def _in_order(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
    return inspect.signature(function).bind(*arguments, **keywords).args


def _after(owner: type, method: str, note: Callable[..., None]) -> None:
    original = getattr(owner, method)

    @functools.wraps(original)
    def noted(*arguments: Any, **keywords: Any) -> Any:
        result = original(*arguments, **keywords)
        try:
            note(*_in_order(original, *arguments, **keywords))
        except Exception as error:
            _warn_once(f"{owner.__name__}.{method} cannot be followed: {error}")
        return result

    setattr(owner, method, noted)


@functools.cache
def _warn_once(text: str) -> None:
    _say(f"warning: {text}")


def _bound_inputs(binding: Any) -> dict[str, Any]:
    inputs: dict[str, Any] = vars(binding).setdefault("_halfscope_inputs", {})
    return inputs


def _note_array(binding: Any, name: str, array: Any) -> None:
    # The runtime reads a contiguous array in place at each run, but copies any other as it is bound.
    is_copied = hasattr(array, "flags") and not array.flags.c_contiguous
    _bound_inputs(binding)[name] = array.copy() if is_copied else array


def _note_buffer(binding: Any, name: str, device: str, _id: int, element: Any, shape: Any, address: int) -> None:
    import numpy as np

    element = _ELEMENT_TYPES.get(element, "unknown") if isinstance(element, int) else np.dtype(element).name
    _bound_inputs(binding)[name] = _Buffer(device, element, tuple(map(int, shape)), address)


class _PatchingFinder:
    """Patches the runtime when the program imports it."""

    def __init__(self, patch: Callable[[ModuleType], None]) -> None:
        self.patch = patch

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        if name != _SESSION_MODULE:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_patch(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == _SESSION_MODULE:
                    self.patch(module)

            vars(spec.loader)["exec_module"] = execute_and_patch
        return spec


def _run_as_main(command: list[str], is_module: bool) -> None:
    sys.argv[:] = command
    script = Path(command[0]).absolute()
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[0] = str(Path.cwd() if is_module else script.resolve().parent)
    if is_module:
        runpy.run_module(command[0], run_name="__main__", alter_sys=True)
        return
    # runpy.run_path would take __main__ away again while the program's threads still run.
    program = sys.modules["__main__"] = ModuleType("__main__")
    vars(program).update(__file__=str(script), __builtins__=builtins, __cached__=None)
    exec(compile(script.read_bytes(), script, "exec", dont_inherit=True), vars(program))


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _main() -> None:
    usage = "%(prog)s [-o FOLDER] [--every N] [--max N] (SCRIPT | -m MODULE) [ARGUMENT ...]"
    parser = argparse.ArgumentParser(usage=usage, description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("-o", "--output", metavar="FOLDER", type=Path, default=Path("captured"), help="default: %(default)s")
    add("--every", metavar="N", type=_positive, default=1, help="record each model's 1st call, then every Nth")
    add("--max", metavar="N", type=_positive, default=200, help="most samples to add per model; default: %(default)s")
    add("-m", dest="is_module", action="store_true", help="run a module, as python -m does")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.command:
        parser.error("name the script to run")
    if not options.is_module and not Path(options.command[0]).is_file():
        parser.error(f"{options.command[0]} is not a file")

    recorder = Recorder(options.output.resolve(), lambda call: (call - 1) % options.every == 0, options.max)
    recorder.start()
    atexit.register(recorder.report)  # The first to register runs last, after the program's threads and handlers.
    _run_as_main(options.command, options.is_module)


if __name__ == "__main__":
    _main()
