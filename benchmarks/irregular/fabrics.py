"""`auto` on damaged and uneven fabrics, beside the lower bound, at 1 GiB."""

import argparse
import itertools
import json
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Cable = tuple[int, int, float]  # two hosts, and GB/s
RATE = 50.0


def torus(sides: list[int], rates: list[float] | None = None, wraps: bool = True) -> list[Cable]:
    cables = set()
    for host, dimension in itertools.product(range(math.prod(sides)), range(len(sides))):
        stride, side = math.prod(sides[:dimension]), sides[dimension]
        place = host // stride % side
        if wraps or place + 1 < side:
            other = host + ((place + 1) % side - place) * stride
            cables.add((min(host, other), max(host, other), rates[dimension] if rates else RATE))
    return sorted(cables)


def random_rings(rng: random.Random, hosts: int, rings: int) -> list[Cable]:
    pairs = set()
    for _ in range(rings):
        order = rng.sample(range(hosts), hosts)
        pairs |= {(min(a, b), max(a, b)) for a, b in zip(order, order[1:] + order[:1])}
    return [(a, b, RATE) for a, b in sorted(pairs)]


def damaged(rng: random.Random, cables: list[Cable], failed: int = 0, slow: int = 0) -> list[Cable]:
    """No host loses two cables, so the network stays in one piece."""
    left = rng.sample(cables, len(cables))
    touched: set[int] = set()
    result = []
    for a, b, rate in left:
        if failed + slow > 0 and not {a, b} & touched:
            touched |= {a, b}
            if failed > 0:
                failed -= 1
                continue
            slow -= 1
            rate /= 4
        result.append((a, b, rate))
    return sorted(result)


def direct_networks(seed: int, drawn: int) -> Iterator[tuple[str, list[Cable]]]:
    rng = random.Random(seed)
    yield "8 × 8 torus", torus([8, 8])
    yield "one cable failed", damaged(rng, torus([8, 8]), failed=1)
    yield "one cable at 25%", damaged(rng, torus([8, 8]), slow=1)
    yield "16 × 16, ten failed", damaged(rng, torus([16, 16]), failed=10)
    yield "4 × 4 × 4 at 200, 100 and 50 GB/s", torus([4, 4, 4], [200, 100, 50])
    yield "8 × 8 × 8, fifteen failed", damaged(rng, torus([8, 8, 8]), failed=15)
    for i in range(drawn):
        sides = [rng.randint(3, 7) for _ in range(rng.randint(2, 3))]
        name = " × ".join(map(str, sides))
        if i % 3 == 0:
            name, cables = f"{name} torus", torus(sides, [rng.choice([25, 50, 100]) for _ in sides])
        elif i % 3 == 1:
            name, cables = f"{name} mesh", torus(sides, wraps=False)
        else:
            hosts = rng.randint(10, 150)
            name, cables = f"random graph of {hosts}", random_rings(rng, hosts, rng.randint(2, 3))
        failed, slow = rng.randint(0, 3), rng.randint(0, 3)
        yield f"{name}, {failed} failed, {slow} slow", damaged(rng, cables, failed, slow)


def write_graph(path: Path, cables: list[Cable]) -> None:
    links = "".join(f"  - [h{a}, h{b}, {rate}GB/s]\n" for a, b, rate in cables)
    last = max(b for _, b, _ in cables)
    path.write_text(f"kind: graph\nhost: ideal\nhosts: h[0-{last}]\nlinks:\n{links}")


def rows_of(*words: str) -> Any:
    command = ["tutti", *words, "--format", "json"]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)["rows"]


def predict(collective: str, cluster: str, *flags: str) -> Any:
    return rows_of("predict", collective, "--cluster", cluster, "--sizes", "1GiB",
                   "--algorithms", "auto", *flags)[0]


def cells(row: Any) -> str:
    return (f"`{row['chosen']}` | {row['seconds'] * 1e3:.2f} | "
            f"{row['seconds'] / row['lower_bound_seconds']:.2f}")


def seconds_to_plan(collective: str, cluster: Path) -> float:
    command = ["bench-selection", "first", collective, "1GiB", str(cluster)]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def print_header(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


COLLECTIVES = ("allgather", "allreduce")
BOTH = ("Allgather", "ms", "Over the bound", "Allreduce", "ms", "Over the bound")


def direct(options: argparse.Namespace) -> None:
    print_header("Direct network", *BOTH, "Planning both, CPU s")
    for i, (name, cables) in enumerate(direct_networks(options.seed, options.drawn)):
        path = options.folder / f"direct{i}.yaml"
        write_graph(path, cables)
        both = [cells(predict(each, str(path))) for each in COLLECTIVES]
        planning = ", ".join(f"{seconds_to_plan(each, path):.2f}" for each in COLLECTIVES)
        print(f"| {name} | {' | '.join(both)} | {planning} |", flush=True)


def switched(options: argparse.Namespace) -> None:
    print_header("Cluster", *BOTH)
    leaves = "leaf-spine:leaves=8,hosts_per_leaf=8,spines=8,bandwidth=100Gbps,host=ideal,degrade="
    clusters = [leaves + slow for slow in ("host0:25%", "host3:25%", "host42:50%", "host63:75%")]
    clusters += ["fat-tree:k=8,bandwidth=100Gbps,degrade=host77:25%",
                 "torus:dims=4x4x4,bandwidth=100Gbps,host=ideal,degrade=host21:25%"]
    for cluster in options.fabrics or clusters:
        flags = ["--set", "host=ideal"] if options.fabrics else []
        both = [cells(predict(each, cluster, *flags)) for each in COLLECTIVES]
        print(f"| `{Path(cluster).name}` | {' | '.join(both)} |", flush=True)


def slow_or_dead(options: argparse.Namespace) -> None:
    rates = ("50%", "25%", "5%")
    print_header("Cluster", "Cable", "Collective", "Failed, ms", *(f"At {each}" for each in rates))
    for cluster, cable in [("rails:hosts=8,host=dgx-h100", "host3--leaf2"),
                           ("rails:hosts=8,host=dgx-h100", "host3.gpu2"),
                           ("switch:hosts=1,host=dgx-h100", "host0.gpu2"),
                           ("rails:hosts=4,host=gb200-nvl72", "host1.gpu1"),
                           ("switch:hosts=1,host=mi300x", "host0.gpu2--host0.gpu5")]:
        faults = [f"fail={cable}", *(f"degrade={cable}:{rate}" for rate in rates)]
        for collective in COLLECTIVES:
            dead, *slow = (predict(collective, f"{cluster},bandwidth=400Gbps,{fault}")["seconds"]
                           for fault in faults)
            ratios = " | ".join(f"{each / dead:.2f}" for each in slow)
            print(f"| `{cluster}` | `{cable}` | {collective} | {dead * 1e3:.2f} | {ratios} |",
                  flush=True)


def read_back(job: list[str], algorithm: str, path: Path) -> float:
    """Exports a schedule, proves the file, and returns its predicted time."""
    rows_of("schedule", *job, "--algorithms", algorithm, "--output", str(path))
    rows_of("verify", "--schedule", str(path), "--algorithms", path.stem, "--hosts", "separate")
    rows = rows_of("predict", *job, "--schedule", str(path), "--algorithms", path.stem)
    return float(rows[0]["seconds"])


def schedules(options: argparse.Namespace) -> None:
    print_header("Cluster", "Schedules", "Least", "Most", "Refused")
    for cluster in ["switch:hosts=8,bandwidth=100Gbps,degrade=host3:25%",
                    "rails:hosts=2,host=a100-4,bandwidth=200Gbps,degrade=host1--leaf2:25%",
                    "torus:dims=3x3,bandwidth=400Gbps,uplink_bandwidth=100Gbps"]:
        ratios, refused = [], []
        for collective in ("allreduce", "allgather", "reduce-scatter", "alltoall"):
            job = [collective, "--cluster", cluster, "--sizes", "72MiB"]
            for row in rows_of("predict", *job, "--algorithms", "all"):
                name = f"{collective} `{row['algorithm']}`"
                if not row.get("seconds"):
                    continue
                try:
                    seconds = read_back(job, row["algorithm"], options.folder / "back.xml")
                except RuntimeError as error:
                    print(f"{name}: {error}", file=sys.stderr)
                    refused.append(name)
                    continue
                ratios.append(seconds / row["seconds"])
                print(f"{name}: {ratios[-1]:.3f}", file=sys.stderr)
        print(f"| `{cluster}` | {len(ratios)} | {min(ratios):.2f} | {max(ratios):.2f} | "
              f"{', '.join(refused) or 'none'} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {each.__name__: each for each in (direct, switched, slow_or_dead, schedules)}
    parser.add_argument("part", choices=parts)
    parser.add_argument("fabrics", nargs="*", help="cluster files in place of the switched ones")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--drawn", type=int, default=9, help="how many direct networks to draw")
    parser.add_argument("--folder", type=Path, help="where to keep the cluster files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.folder = options.folder or Path(folder)
        parts[options.part](options)


if __name__ == "__main__":
    main()
