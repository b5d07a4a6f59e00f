"""Default predictions beside --exact, on cases drawn from a seed.

Each case is one scenario file. Most are drawn just past the size from which the default may sample,
because the exact runs take nearly all of the time.
"""

import argparse
import hashlib
import json
import math
import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Keys = dict[str, Any]

# Shorter runs are mostly the start of the process, and too noisy to compare.
MIN_TIMED_SECONDS = 0.5


def draw_cluster(rng: random.Random, hosts: int) -> tuple[Keys, int]:
    """A cluster of about this many hosts, and their number."""
    kind = rng.choice(["switch", "leaf-spine", "fat-tree", "torus", "dragonfly", "graph"])
    keys: Keys = {"kind": kind, "bandwidth": rng.choice(["25Gbps", "100Gbps", "400Gbps"])}
    a, b = (max(2, round(hosts ** (1 / 3)) + rng.randint(-1, 1)) for _ in range(2))
    c = max(2, round(hosts / (a * b)))
    hosts = a * b * c
    if kind == "switch":
        keys |= {"hosts": hosts}
    elif kind == "leaf-spine":
        keys |= {"leaves": a * b, "hosts_per_leaf": c, "spines": rng.randint(max(1, c // 4), c)}
    elif kind == "fat-tree":
        keys |= {"down": f"{c}x{b}x{a}", "up": f"1x{rng.randint(max(1, c // 2), c)}x{b}"}
    elif kind == "torus":
        keys |= {"dims": f"{a}x{b}x{c}"}
    elif kind == "dragonfly":
        keys |= {"groups": a, "routers_per_group": b, "hosts_per_router": c}
    else:
        cut = rng.randint(hosts // 4, hosts // 2)
        near, far = f"host[0-{cut - 1}]", f"host[{cut}-{hosts - 1}]"
        between = ["left", "right", "800Gbps", rng.choice(["2us", "20us"])]
        keys |= {"hosts": [near, far], "switches": ["left", "right"],
                 "links": [[near, "left"], [far, "right"], between]}
    if routing := rng.choice([None, None, "ecmp", "adaptive"]):
        keys["routing"] = routing
    if rng.random() < 0.25:
        keys["degrade"] = {f"host{rng.randrange(hosts)}": rng.choice(["25%", "50%"])}
    if kind == "leaf-spine" and keys["spines"] > 1 and rng.random() < 0.25:
        keys["fail"] = ["leaf0--spine1"]
    return keys, hosts


def draw_gpu_cluster(rng: random.Random, hosts: int) -> Keys:
    return {"kind": "rails", "hosts": hosts, "hosts_per_leaf": 4, "bandwidth": "400Gbps",
            "oversubscription": rng.choice([1, 2]), "host": rng.choice(["dgx-h100", "dgx-a100"]),
            "routing": rng.choice(["dmodk", "ecmp", "adaptive"])}


def draw_job(rng: random.Random, ranks: int, computes: bool = False) -> Keys:
    job: Keys = {"placement": rng.choice(["block", "block", "cyclic", "random"]),
                 "seed": rng.randint(1, 1000)}
    if rng.random() < 0.2:
        job["late"] = {rng.randrange(ranks): rng.choice(["50us", "2ms", "50ms"])}
    if computes and rng.random() < 0.2:
        job["slow"] = {rng.randrange(ranks): rng.choice([1.2, 2])}
    return job


def draw_size(rng: random.Random, least: float, most: float) -> int:
    return 8 * round(math.exp(rng.uniform(math.log(least), math.log(most))) / 8)


def draw_call(rng: random.Random, call: str, size: int, hosts: int) -> Keys:
    ranks_per_host = rng.choice([1, 1, 2, 4])
    cluster, hosts = draw_cluster(rng, hosts // ranks_per_host)
    collective, algorithm = call.split()
    return {"cluster": cluster,
            "job": draw_job(rng, hosts * ranks_per_host) | {"ranks_per_host": ranks_per_host},
            "studies": [{"collective": collective, "algorithms": [algorithm], "sizes": size}]}


def draw_ring(rng: random.Random) -> Keys:
    call = rng.choice(["allreduce ring", "allreduce segmented-ring", "allgather ring",
                       "reduce-scatter ring", "broadcast scatter-allgather"])
    return draw_call(rng, call, draw_size(rng, 2**12, 2**28), rng.randint(400, 560))


def draw_alltoall(rng: random.Random) -> Keys:
    call = rng.choice(["alltoall pairwise", "alltoall pairwise", "alltoall bruck"])
    return draw_call(rng, call, draw_size(rng, 2**14, 2**27), rng.randint(390, 430))


def draw_burst(rng: random.Random) -> Keys:
    """Every message at once. Exact sharing takes minutes on more ranks than these."""
    while True:
        scenario = draw_call(rng, "alltoall direct", draw_size(rng, 2**14, 2**26), 76)
        # Outside trees, adaptive routing makes eight flows of each message.
        cluster = scenario["cluster"]
        if cluster.get("routing") != "adaptive" or cluster["kind"] not in ("torus", "dragonfly"):
            return scenario


def draw_tree(rng: random.Random) -> Keys:
    call = rng.choice(["allreduce binary-tree", "allreduce double-binary-tree", "broadcast chain",
                       "allreduce multi-tree", "allreduce hierarchical", "reduce chain",
                       "broadcast pipelined-tree", "reduce pipelined-tree"])
    size = draw_size(rng, 2**24, 2**29)
    segments = rng.randint(100, 200) if "hier" in call else rng.randint(900, 1500)
    return draw_call(rng, f"{call}:segment={size // segments}B", size, rng.randint(120, 220))


def draw_large(rng: random.Random) -> Keys:
    """So many messages that the default rarely runs them all."""
    call = rng.choice(["allreduce ring", "allgather ring", "allreduce bucket", "alltoall pairwise",
                       "allreduce binary-tree", "allreduce double-binary-tree",
                       "allreduce multi-tree", "broadcast chain", "reduce pipelined-tree"])
    size = draw_size(rng, 2**26, 2**30)
    if "tree" in call or "chain" in call:
        call += f":segment={size // rng.randint(500, 1000)}B"
    while True:
        scenario = draw_call(rng, call, size, rng.randint(900, 1300))
        # With these, all flows slow each other, and an exact run takes many minutes.
        cluster = scenario["cluster"]
        if cluster["kind"] in ("switch", "leaf-spine", "fat-tree"):
            return scenario


def draw_nccl(rng: random.Random) -> Keys:
    hosts = rng.randint(16, 28)
    collective = rng.choice(["allreduce", "allgather", "reduce-scatter", "broadcast"])
    study = {"collective": collective, "algorithms": "nccl", "sizes": draw_size(rng, 2**24, 2**30)}
    return {"cluster": draw_gpu_cluster(rng, hosts), "job": draw_job(rng, 8 * hosts),
            "studies": [study]}


def draw_steps(rng: random.Random, ranks: int, messages: int) -> list[Keys]:
    """A loop that sends about this many messages."""
    size = draw_size(rng, 2**10, 2**23)
    compute = {"compute": rng.choice(["20us", "200us", "5ms"])}
    ring = {"collective": "allreduce", "algorithm": "ring", "size": size}
    bodies: list[tuple[list[Keys], int]] = [
        ([compute, {"shift": 1, "size": size}, {"shift": -1, "size": size}], 2),
        ([compute, ring], 2 * ranks),
        ([ring | {"async": "sum"}, compute, {"wait": "sum"}], 2 * ranks),
        ([compute, {"collective": "alltoall", "algorithm": "pairwise", "size": size}], ranks),
        ([compute, {"collective": "broadcast", "algorithm": "binomial", "size": size}], 1),
    ]
    body, per_rank = rng.choice(bodies)
    return [{"repeat": max(2, messages // (per_rank * ranks)), "steps": body}]


def draw_workload(rng: random.Random) -> Keys:
    cluster, hosts = draw_cluster(rng, rng.randint(12, 48))
    return {"cluster": cluster, "job": draw_job(rng, hosts, computes=True),
            "studies": [{"workload": {"steps": draw_steps(rng, hosts, 300_000)}}]}


def draw_model(rng: random.Random) -> Keys:
    return {"layers": rng.choice([8, 16]), "hidden": rng.choice([2048, 4096]), "sequence": 4096,
            "gpu_flops": rng.choice(["100TFLOPS", "300TFLOPS"]),
            "sharding": rng.choice(["none", "optimizer", "full"]),
            "microbatches": rng.choice([2, 4, 8])}


def draw_training(rng: random.Random) -> Keys:
    model = draw_model(rng) | {"tp": rng.choice([1, 2, 4]), "pp": rng.choice([1, 2])}
    cluster: Keys = {"kind": "leaf-spine", "leaves": 4, "hosts_per_leaf": 8, "spines": 2,
                     "bandwidth": "100Gbps", "routing": rng.choice(["dmodk", "ecmp", "adaptive"])}
    if rng.random() < 0.5:
        cluster = draw_gpu_cluster(rng, 4)
    if rng.random() < 0.25:
        model |= {"experts": 8, "ep": 4, "top_k": 2}
    return {"cluster": cluster, "job": draw_job(rng, 32, computes=True),
            "studies": [{"training": model}]}


def draw_jobs(rng: random.Random) -> Keys:
    cluster, hosts = draw_cluster(rng, rng.randint(16, 40))
    order = rng.sample(range(hosts), hosts)
    jobs = [{"name": f"job{i}", "hosts": ",".join(f"host{host}" for host in sorted(own)),
             "start": rng.choice(["0s", "1ms"]),
             "workload": {"steps": draw_steps(rng, len(own), 100_000)}}
            for i, own in enumerate([order[::2], order[1::2]])]
    return {"cluster": cluster, "studies": [{"jobs": jobs}]}


KINDS: dict[str, Callable[[random.Random], Keys]] = {
    "Rings": draw_ring,
    "Alltoall in steps": draw_alltoall,
    "Alltoall at once": draw_burst,
    "Trees and chains": draw_tree,
    "Over 900 ranks": draw_large,
    "`nccl` on GPUs": draw_nccl,
    "Workloads": draw_workload,
    "Training": draw_training,
    "Two jobs": draw_jobs,
}


@dataclass
class Comparison:
    kind: str
    file: Path
    error: float  # of the row that is furthest off
    stated: float
    cpu_ratio: float | None

    @property
    def covered(self) -> bool:
        return self.error <= self.stated


def predict(tutti: str, file: Path, *flags: str) -> Keys:
    """The command's JSON, with its CPU time under `cpu`."""
    command = [tutti, "run", str(file), "--format", "json", "--jobs", "1", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{' '.join(command)} failed on {file.read_text()}")
    answer: Keys = json.loads(output)
    return answer | {"cpu": usage.ru_utime + usage.ru_stime}


def compare(tutti: str, folder: Path, kind: str, scenario: Keys) -> Comparison:
    text = json.dumps(scenario)
    file = folder / f"{hashlib.sha256(text.encode()).hexdigest()[:12]}.yaml"
    file.write_text(text)
    kept = file.with_suffix(".json")
    if not kept.exists():
        kept.write_text(json.dumps(predict(tutti, file, "--exact")))
    exact, default = json.loads(kept.read_text()), predict(tutti, file)
    error, stated = max((abs(row["seconds"] / reference["seconds"] - 1), row["error_estimate"])
                        for row, reference in zip(default["rows"], exact["rows"], strict=True))
    for row in default["rows"]:
        least = max(row.get("lower_bound_seconds") or 0, row.get("bottleneck_seconds") or 0)
        if row["seconds"] < (1 - 1e-6) * least:
            print(f"{file}: {row['seconds']} s is below the bound or the busiest link, {least} s")
    ratio = default["cpu"] / exact["cpu"] if exact["cpu"] > MIN_TIMED_SECONDS else None
    return Comparison(kind, file, error, stated, ratio)


def print_row(title: str, cases: list[Comparison]) -> None:
    estimates = [case for case in cases if case.stated > 0]
    errors = [case.error for case in estimates] or [0]
    ratios = [case.cpu_ratio for case in cases if case.cpu_ratio is not None] or [math.nan]
    print(f"| {title} | {len(cases)} | {sum(case.covered for case in cases)} | {len(estimates)} "
          f"| {statistics.mean(errors):.2%} | {max(errors):.2%} "
          f"| {statistics.median(ratios):.2f} | {max(ratios):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tutti", default="build/bin/tutti")
    parser.add_argument("--seed", type=int, default=7919)
    parser.add_argument("--cases", type=int, default=315)
    parser.add_argument("--keep", type=Path,
                        help="keeps the scenarios and exact results there, and lists the misses")
    arguments = parser.parse_args()

    kinds = [list(KINDS)[i % len(KINDS)] for i in range(arguments.cases)]
    scenarios = [KINDS[kind](random.Random(f"{arguments.seed} {i}"))
                 for i, kind in enumerate(kinds)]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = arguments.keep or Path(scratch)
        cases = list(pool.map(lambda kind, scenario:
                              compare(arguments.tutti, folder, kind, scenario), kinds, scenarios))

    print("\n| Kind | Cases | Within the stated error | Estimates | Their mean error | Worst "
          "| CPU time over `--exact`, median | Worst |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    for kind in KINDS:
        print_row(kind, [case for case in cases if case.kind == kind])
    print_row("All", cases)
    for case in cases if arguments.keep else []:
        if not case.covered or case.error > 0.05 or (case.cpu_ratio or 0) > 1.25:
            print(f"{case.file}: off by {case.error:.2%}, stated {case.stated:.2%}, "
                  f"{case.cpu_ratio or math.nan:.2f}× the CPU time")


if __name__ == "__main__":
    main()
