"""`auto` on damaged and uneven fabrics, beside the lower bound, at 1 GiB."""

import argparse
import itertools
import json
import math
import random
import resource
import subprocess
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


def predict(collective: str, cluster: str, *flags: str) -> Any:
    command = ["tutti", "predict", collective, "--cluster", cluster, "--sizes", "1GiB",
               "--algorithms", "auto", "--format", "json", *flags]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["rows"][0]


def cells(row: Any) -> str:
    return (f"`{row['chosen']}` | {row['seconds'] * 1e3:.2f} | "
            f"{row['seconds'] / row['lower_bound_seconds']:.2f}")


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def print_header(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


BOTH = ("Allgather", "ms", "Over the bound", "Allreduce", "ms", "Over the bound")


def direct(options: argparse.Namespace) -> None:
    print_header("Direct network", *BOTH, "CPU s for the allgather")
    for i, (name, cables) in enumerate(direct_networks(options.seed, options.drawn)):
        path = options.folder / f"direct{i}.yaml"
        write_graph(path, cables)
        before = cpu_seconds()
        gathered = predict("allgather", str(path))
        spent = cpu_seconds() - before
        print(f"| {name} | {cells(gathered)} | {cells(predict('allreduce', str(path)))} | "
              f"{spent:.1f} |", flush=True)


def switched(options: argparse.Namespace) -> None:
    print_header("Cluster", *BOTH)
    leaves = "leaf-spine:leaves=8,hosts_per_leaf=8,spines=8,bandwidth=100Gbps,host=ideal,degrade="
    rails = "rails:hosts=8,bandwidth=400Gbps,host=dgx-h100,"
    mesh = "switch:hosts=1,bandwidth=400Gbps,host=mi300x,"
    clusters = [leaves + slow for slow in ("host0:25%", "host3:25%", "host42:50%", "host63:75%")]
    clusters += ["fat-tree:k=8,bandwidth=100Gbps,degrade=host77:25%",
                 "torus:dims=4x4x4,bandwidth=100Gbps,host=ideal,degrade=host21:25%",
                 rails + "degrade=host3--leaf2:25%", rails + "fail=host3--leaf2",
                 rails + "degrade=host3.gpu2:25%", rails + "fail=host3.gpu2",
                 mesh + "degrade=host0.gpu2--host0.gpu5:25%", mesh + "fail=host0.gpu2--host0.gpu5"]
    for cluster in clusters + options.fabrics:
        flags = ["--set", "host=ideal"] if cluster in options.fabrics else []
        both = [cells(predict(each, cluster, *flags)) for each in ("allgather", "allreduce")]
        print(f"| `{Path(cluster).name}` | {' | '.join(both)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["direct", "switched"])
    parser.add_argument("fabrics", nargs="*", help="cluster files to add to the switched ones")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--drawn", type=int, default=9, help="how many direct networks to draw")
    parser.add_argument("--folder", type=Path, help="where to keep the cluster files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.folder = options.folder or Path(folder)
        (direct if options.part == "direct" else switched)(options)


if __name__ == "__main__":
    main()
