"""Fits the defaults of host.gpu_compute to published training runs, and prints the errors.

`tutti calibrate` fits each set's dense models alone, from neutral values. The defaults are the
geometric means of the results, after taking out one trend: a GPU with a higher peak reaches a
smaller share of it. Every time in a table is simulated by `tutti validate`.
"""
from __future__ import annotations

import argparse
import csv
import json
import math
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Callable, Iterable

Row = dict[str, Any]
Values = dict[str, float]

PREFIX = "host.gpu_compute."
NEUTRAL: Values = {"matmul": 0.7, "fp8": 0.5, "flash": 0.4, "cudnn": 0.5, "memory": 0.7,
                   "launch": 1e-3}
SHARES_OF_FLOPS = ("matmul", "fp8", "flash", "cudnn")
MAX_SHARE = 0.9
PETAFLOPS = {"a100": 0.312, "h100": 0.989, "b200": 2.25}


def tutti(command: str, cluster: str, runs: list[Row], *flags: str) -> Row:
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        writer = csv.DictWriter(file, list(runs[0]))
        writer.writeheader()
        writer.writerows(runs)
        file.flush()
        done = subprocess.run(["tutti", command, "--cluster", cluster, "--measured", file.name,
                               "--format", "json", *flags], capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    answer: Row = json.loads(done.stdout)
    return answer


def as_flags(values: Values) -> list[str]:
    return [f"--set={PREFIX}{key}={value:.6f}{'s' if key == 'launch' else ''}"
            for key, value in values.items()]


@dataclass
class RunSet:
    folder: Path
    name: str
    cluster_keys: str = ""
    #: Keys that the source gives outside its table.
    unlisted: Row = field(default_factory=dict)
    #: A few layers of a model say less of real training, so they only check the defaults.
    is_shortened: bool = False

    @property
    def gpu(self) -> str:
        return self.name.split("-")[1]

    @cached_property
    def runs(self) -> list[Row]:
        with open(self.folder / f"{self.name}.csv", newline="") as file:
            return [self.unlisted | run for run in csv.DictReader(file)]

    @property
    def dense(self) -> list[Row]:
        return [run for run in self.runs if not run.get("experts")]

    @property
    def cluster(self) -> str:
        hosts = max(int(run["gpus"]) for run in self.runs) // 8
        rate = 200 if self.gpu == "a100" else 400
        return f"rails:hosts={hosts},bandwidth={rate}Gbps,host=dgx-{self.gpu}{self.cluster_keys}"

    def calibrate(self, runs: list[Row], start: Values) -> list[Row]:
        values: list[Row] = tutti("calibrate", self.cluster, runs, *as_flags(start))["values"]
        return [value | {"key": value["key"].removeprefix(PREFIX)} for value in values]

    def validate(self, runs: list[Row], values: Values) -> Row:
        return tutti("validate", self.cluster, runs, *as_flags(values))

    @cached_property
    def own_values(self) -> Values:
        return {value["key"]: value["value"] for value in self.calibrate(self.dense, NEUTRAL)
                if value["determined"]}


@dataclass
class Defaults:
    values: Values  #: for a GPU of one PFLOP/s
    exponent: float

    def on(self, gpu: str) -> Values:
        trend = PETAFLOPS[gpu] ** self.exponent
        return {key: min(value * trend, MAX_SHARE) if key in SHARES_OF_FLOPS else value
                for key, value in self.values.items()}


def fit_defaults(sets: list[RunSet]) -> Defaults:
    sets = [each for each in sets if not each.is_shortened]
    known = [each for each in sets if "matmul" in each.own_values]
    exponent, _ = statistics.linear_regression(
        [math.log(PETAFLOPS[each.gpu]) for each in known],
        [math.log(each.own_values["matmul"]) for each in known])
    values = {}
    for key, neutral in NEUTRAL.items():
        power = exponent if key in SHARES_OF_FLOPS else 0
        found = [each.own_values[key] / PETAFLOPS[each.gpu] ** power
                 for each in sets if key in each.own_values]
        values[key] = statistics.geometric_mean(found or [neutral])
    return Defaults(values, exponent)


def defaults_without(left_out: RunSet, sets: list[RunSet]) -> Values:
    return fit_defaults([each for each in sets if each is not left_out]).on(left_out.gpu)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def errors(rows: Iterable[Row]) -> list[str]:
    sizes = [abs(row["error"]) for row in rows]
    if not sizes:
        return ["0", "", ""]
    return [str(len(sizes)), f"{statistics.median(sizes):.1%}", f"{max(sizes):.0%}"]


def errors_by_kind(runs: list[Row], answer: Row) -> list[str]:
    pairs = list(zip(runs, answer["rows"], strict=True))
    return (errors(row for run, row in pairs if not run.get("experts"))
            + errors(row for run, row in pairs if run.get("experts")))


ERROR_TITLES = ("Dense runs", "Median", "Worst", "Mixtures", "Median", "Worst")


def print_refit(sets: list[RunSet]) -> None:
    print_heading("Set", *NEUTRAL)
    for each in sets:
        print_row(each.name, *(f"{each.own_values[key]:.3g}" if key in each.own_values else ""
                               for key in NEUTRAL))
    defaults = fit_defaults(sets)
    print_row("Defaults", *(f"{value:.3g}" for value in defaults.values.values()))
    print(f"\nThe exponent of the peak is {defaults.exponent:.3g}.")


def print_left_out(sets: list[RunSet], shown: list[RunSet]) -> None:
    print_heading("Left out", *ERROR_TITLES, "Loss of each sweep's pick")
    for each in shown:
        answer = each.validate(each.runs, defaults_without(each, sets))
        losses = [f"{sweep['loss']:.1%}" for sweep in answer["winners"] if sweep["layouts"] >= 5]
        print_row(f"`{each.name}`", *errors_by_kind(each.runs, answer), ", ".join(losses))


def print_small(sets: list[RunSet], shown: list[RunSet]) -> None:
    """The smallest jobs have the fewest GPUs, or where all have as many, the fewest tokens."""
    print_heading("Set", "Fitted on", *ERROR_TITLES)
    for each in shown:
        sizes = [int(run["gpus"]) for run in each.runs]
        if len(set(sizes)) == 1:
            sizes = [int(run["batch"]) * int(run["sequence"]) for run in each.runs]
        # A single run cannot tell two values apart, so there are at least two.
        limit = sorted(sizes)[1] if len(sizes) > 3 else min(sizes)
        small = [run for run, size in zip(each.runs, sizes) if size <= limit]
        rest = [run for run, size in zip(each.runs, sizes) if size > limit]
        start = defaults_without(each, sets)
        fitted = {value["key"]: value["value"] for value in each.calibrate(small, start)}
        print_row(f"`{each.name}`", len(small),
                  *errors_by_kind(rest, each.validate(rest, start | fitted)))


def print_memory(sets: list[RunSet]) -> None:
    print_heading("Set", "Runs", "Fit or out-of-memory is right", "Median error of the peak")
    for each in sets:
        summary = each.validate(each.runs, {})["summary"]
        peak = summary.get("median_memory_error")
        print_row(f"`{each.name}`", len(each.runs), f"{summary['fits_right'] / len(each.runs):.1%}",
                  "" if peak is None else f"{peak:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["refit", "left-out", "small", "memory"])
    parser.add_argument("--only", help="show the sets whose name has this text", default="")
    options = parser.parse_args()
    folder = options.folder
    with_peaks = RunSet(folder, "simumax-b200", is_shortened=True)
    sets = [RunSet(folder, "vtrain-a100", ",host.adapters=4"), RunSet(folder, "selene-a100"),
            RunSet(folder, "foundry-h100"), RunSet(folder, "nemo-h100"),
            RunSet(folder, "bridge-h100"),
            RunSet(folder, "llama3-h100", unlisted={"virtual_stages": 8}), with_peaks]
    shown = [each for each in sets if options.only in each.name]
    parts: dict[str, Callable[[], None]] = {
        "refit": lambda: print_refit(sets),
        "left-out": lambda: print_left_out(sets, shown),
        "small": lambda: print_small(sets, shown),
        "memory": lambda: print_memory([RunSet(folder, "nanotron-h100-memory"), with_peaks])}
    for part in options.parts:
        if part not in parts:
            parser.error(f"the parts are {', '.join(parts)}")
        parts[part]()


if __name__ == "__main__":
    main()
