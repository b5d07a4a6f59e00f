"""Predictions and proofs. Keywords are the command's flags: `ranks_per_host=4`, `exact=True`.

The extension module is imported on first use, so that ranks of real jobs load no SimGrid.
"""
from __future__ import annotations

import json
import os
import threading
import warnings
from typing import TYPE_CHECKING, Any, Callable, Iterable, Mapping, Union

from ._progress import ProgressLine
from .errors import InputError
from .results import Results

if TYPE_CHECKING:
    from ._studies import Keywords, OnProgress, Reply

#: A file, `kind:key=value,key=value`, or the same as a dict with a `kind` or a `path`.
Description = Union[str, "os.PathLike[str]", Mapping[str, Any]]
#: False for none, or a function of the task, the pieces finished, their total and the share done.
Progress = Union[bool, Callable[[str, int, int, float], None]]

# Workers are forked, and must not inherit a lock that another study holds.
_one_study = threading.RLock()


class Cluster:
    """A cluster that is read once, for any number of studies. `set` overrides its keys."""

    def __init__(self, description: Description | Cluster,
                 set: Mapping[str, Any] | None = None) -> None:
        from . import _studies

        self._name: str
        self._overrides: list[str]
        self._name, self._overrides = _source_of(description, set)
        with _one_study:
            self._native = _studies.Cluster(self._name, self._overrides)
        fields = json.loads(self._native.fields())
        self.hosts: int = fields["hosts"]
        self.adapters: int = fields["adapters"]
        self.switches: int = fields["switches"]
        self.cables: int = fields["cables"]
        #: The keys that were not given, with the values taken for them.
        self.assumed: dict[str, str] = fields["assumed"]

    def facts(self, progress: Progress = True) -> Results:
        """What `tutti cluster` says."""
        return _study(self._native.facts, progress)

    def export(self, format: str = "yaml") -> str:
        """As `yaml`, `dot` or `simgrid`."""
        return self._native.export(format)

    def __repr__(self) -> str:
        return f"<Cluster {', '.join(self._native.summary())}>"


def predict(collective: str, cluster: Description | Cluster, *, progress: Progress = True,
            **flags: Any) -> Results:
    """How long each algorithm takes on a cluster, which wins, and why."""
    from . import _studies

    native = _loaded(cluster, flags)._native
    return _study(lambda watch: _studies.predict(native, collective, _keywords(flags), watch),
                  progress)


def bisection(cluster: Description | Cluster, *, progress: Progress = True,
              **flags: Any) -> Results:
    """Bisection bandwidth on paper, and the effective one under random traffic."""
    from . import _studies

    native = _loaded(cluster, flags)._native
    return _study(lambda watch: _studies.bisection(native, _keywords(flags), watch), progress)


def run(scenario: str | os.PathLike[str] | Mapping[str, Any], *,
        cluster: Description | Cluster | None = None, progress: Progress = True,
        **flags: Any) -> Results:
    """Every study of a scenario: a shipped one's name, a file, or what a file would hold."""
    from . import _studies

    if cluster is not None:
        flags["cluster"], flags["set"] = _source_of(cluster, flags.get("set"))
    if isinstance(scenario, Mapping):
        text, is_document = json.dumps(scenario, default=_plain, ensure_ascii=False), True
    else:
        text, is_document = os.fspath(scenario), False
    return _study(lambda watch: _studies.run(text, is_document, _keywords(flags), watch), progress)


def replay(path: str | os.PathLike[str], cluster: Description | Cluster, *,
           progress: Progress = True, **flags: Any) -> Results:
    """How long a recorded job, or a PyTorch profiler trace, would take on a cluster."""
    from . import _studies

    native = _loaded(cluster, flags)._native
    return _study(lambda watch: _studies.replay(native, os.fspath(path), _keywords(flags), watch),
                  progress)


def profile(folder: str | os.PathLike[str], **flags: Any) -> Results:
    """Where a recorded job's time went, and which rank the others waited for."""
    from . import _studies

    return _study(lambda _: _studies.profile(os.fspath(folder), _keywords(flags)), progress=False)


def verify(collective: str | None = None, *, progress: Progress = True, **flags: Any) -> Results:
    """Proves algorithms right, or shows the smallest case in which they are wrong."""
    from . import _studies

    return _study(lambda watch: _studies.verify(collective, _keywords(flags), watch), progress)


def schedule(collective: str, cluster: Description | Cluster, *, output: str | os.PathLike[str],
             progress: Progress = True, **flags: Any) -> Results:
    """Proves an algorithm's schedule for a job, and writes it to `output` as MSCCL XML."""
    from . import _studies

    flags["output"] = os.fspath(output)
    native = _loaded(cluster, flags)._native
    return _study(lambda watch: _studies.schedule(native, collective, _keywords(flags), watch),
                  progress)


def audit(cluster: Description | Cluster, *, set: Mapping[str, Any] | None = None) -> Results:
    """Slow and missing cables, oversubscribed switches and single points of failure."""
    native = _loaded(cluster, {"set": set})._native
    return _study(lambda _: native.audit(), progress=False)


def _study(work: Callable[[OnProgress], Reply], progress: Progress) -> Results:
    line = ProgressLine()
    watch: OnProgress = line
    if callable(progress):
        watch = progress
    elif not progress:
        watch = _show_nothing
    try:
        with _one_study:
            reply = work(watch)
    finally:
        line.clear()
    for warning in reply.warnings:
        warnings.warn(warning, stacklevel=3)
    return Results(reply)


def _show_nothing(*progress: object) -> None:
    pass


def _loaded(cluster: Description | Cluster, flags: dict[str, Any]) -> Cluster:
    changes = flags.pop("set", None)
    if changes or not isinstance(cluster, Cluster):
        cluster = Cluster(cluster, changes)
    for output in (flags.get("report"), flags.get("trace"), flags.get("output")):
        if output and os.path.realpath(output) == os.path.realpath(cluster._name):
            raise InputError(f"{output}: the file is an input of this study; write to another file")
    return cluster


def _source_of(cluster: Description | Cluster, changes: Any) -> tuple[str, list[str]]:
    """What the command would get as --cluster and as --set."""
    later = _items(changes or {})
    if isinstance(cluster, Cluster):
        return cluster._name, cluster._overrides + later
    if not isinstance(cluster, Mapping):
        return os.fspath(cluster), later
    keys = dict(cluster)
    name = keys.pop("path", None) or keys.pop("kind", None)
    if name is None:
        raise InputError("a cluster needs a `kind` or a `path`")
    return os.fspath(name), _items(keys) + later


def _keywords(flags: Mapping[str, Any]) -> Keywords:
    return {key: _items(value) if _is_collection(value) else _text(value)
            for key, value in flags.items() if value is not None and value is not False}


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes))


def _items(value: Any, prefix: str = "") -> list[str]:
    """A list's items, or a dict's as `key=value`, with `host.gpus` for a key in a dict `host`."""
    if not isinstance(value, Mapping):
        return [_text(item) for item in value] if _is_collection(value) else [_text(value)]
    items = []
    for key, inner in value.items():
        if isinstance(inner, Mapping):
            items += _items(inner, f"{prefix}{key}.")
        else:
            text = json.dumps(inner, default=_plain) if _is_collection(inner) else _text(inner)
            items.append(f"{prefix}{key}={text}")
    return items


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _plain(value: Any) -> Any:
    """For JSON: paths, ranges, NumPy's numbers and arrays."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if _is_collection(value):
        return list(value)
    raise TypeError(f"a scenario cannot hold a {type(value).__name__}")
