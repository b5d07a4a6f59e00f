"""Slow requests beside an older build, at ten times their size, and the time left that they show.

All times are CPU times of the whole command, with one worker.
"""

import argparse
import json
import math
import os
import pty
import re
import select
import signal
import subprocess
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

TIME_LEFT = re.compile(r"(\d+)%, \d+ s, (?:about (\d+) (s|min|h) left|estimating)")
SECONDS = {"s": 1, "min": 60, "h": 3600}


@dataclass
class Request:
    title: str
    target: float  # how many times as fast as the older build
    arguments: list[str]
    tenfold: list[str] | None = None


@dataclass
class Usage:
    seconds: float
    megabytes: float
    stopped: bool  # at the limit
    honest_share: float | None = None  # of the time, in which the time left was right within 3×


def predict(collective: str, cluster: str, *flags: str) -> list[str]:
    return ["predict", collective, "--cluster", f"{cluster},bandwidth=100Gbps", *flags]


def one_size(algorithms: str, size: str) -> list[str]:
    return ["--algorithms", algorithms, "--sizes", size]


def training(folder: Path, gpus: int, model: dict[str, Any], ratio: int = 1) -> list[str]:
    cluster = {"kind": "rails", "hosts": gpus // 8, "bandwidth": "400Gbps", "host": "dgx-h100",
               "oversubscription": ratio}
    step = {"vocabulary": 128256, "microbatches": 16, "gpu_flops": "500TFLOPS"} | model
    file = folder / f"step-{len(list(folder.iterdir()))}.yaml"
    file.write_text(json.dumps({"cluster": cluster, "studies": [{"training": step}]}))
    return ["run", str(file)]


def calibration(folder: Path, gpus: int) -> list[str]:
    """Sixteen times of a latency of 30 µs and a bandwidth of 150 GB/s."""
    file = folder / f"measured-{gpus}.csv"
    sizes = [2**power for power in range(15, 31)]
    file.write_text("collective,algorithm,ranks,ranks_per_host,bytes,seconds\n" + "".join(
        f"allreduce,nccl,{gpus},8,{size},{30e-6 + size / 150e9}\n" for size in sizes))
    return ["calibrate", "--measured", str(file),
            "--cluster", f"rails:hosts={gpus // 8},bandwidth=400Gbps,host=dgx-h100"]


def requests(folder: Path) -> list[Request]:
    def tree(down: str, up: str = "1x16") -> str:
        return f"fat-tree:down={down},up={up}"

    def alltoall(cluster: str) -> list[str]:
        return predict("alltoall", f"{cluster},routing=adaptive", *one_size("direct", "64MiB"))

    def on_tree(command: list[str], down: str, up: str) -> list[str]:
        return [*command, "--cluster", f"{tree(down, up)},bandwidth=100Gbps"]

    dense = {"layers": 80, "hidden": 8192, "ffn": 28672, "heads": 64, "kv_heads": 8,
             "sequence": 8192, "tp": 8, "pp": 4}
    experts = {"layers": 32, "hidden": 4096, "ffn": 2048, "heads": 32, "sequence": 4096,
               "experts": 64, "top_k": 6, "ep": 64, "pp": 4, "sharding": "optimizer"}
    deepseek = experts | {"layers": 64, "hidden": 7168, "heads": 128, "experts": 256, "top_k": 8,
                          "pp": 16, "microbatches": 32}
    sweeps = ["allreduce", "allgather", "broadcast", "alltoall"]
    gibibyte = one_size("all", "1GiB")
    return [
        Request("Every allreduce, 1 GiB, 16,384 hosts", 10,
                predict("allreduce", tree("32x32x16", "1x16x32"), *gibibyte)),
        Request("Every allreduce, 1 GiB, 15,000 hosts", 10,
                predict("allreduce", tree("30x25x20", "1x15x25"), *gibibyte)),
        *(Request(f"Default sweep of {name}, 1,280 hosts", 4, predict(name, tree("32x40")))
          for name in sweeps),
        *(Request(f"70B step, `sharding: {sharding}`, 16,384 GPUs", 10,
                  training(folder, 16384, dense | {"sharding": sharding}))
          for sharding in ["optimizer", "none", "full"]),
        *(Request(f"Step with 64 experts, {gpus:,} GPUs", 5, training(folder, gpus, experts, 2))
          for gpus in [1024, 16384]),
        Request("Recursive doubling, 1 MiB, 1,048,576 ranks, `--exact`", 4,
                predict("allreduce", tree("128x128x64", "1x128x128"), "--exact",
                        *one_size("recursive-doubling", "1MiB"))),
        *(Request(f"Default sweep of {name}, 128 hosts", 3, predict(name, tree("32x4")))
          for name in sweeps),
        Request("`calibrate`, 16 measurements, 32 GPUs", 3,
                calibration(folder, 32), calibration(folder, 320)),
        Request("`tune allreduce`, 16 hosts", 3,
                *(on_tree(["tune", "allreduce", "--output", str(folder / "tuned")], down, up)
                  for down, up in [("4x4", "1x2"), ("16x10", "1x8")])),
        Request("`direct` alltoall, adaptive dragonfly of 64 hosts", 3,
                *(alltoall(f"dragonfly:groups={groups},routers_per_group={routers},"
                           "hosts_per_router=4") for groups, routers in [(4, 4), (20, 8)])),
        Request("`direct` alltoall, adaptive torus of 64 hosts", 3,
                alltoall("torus:dims=4x4x4"), alltoall("torus:dims=8x8x10")),
        Request("`bisection`, 1,024 hosts", 3,
                *(on_tree(["bisection"], down, "1x16") for down in ["32x32", "32x320"])),
        Request("`hierarchical` allgather, 1 GiB, 89 ideal hosts", 3,
                *(predict("allgather", tree(down, "1x9") + ",host=ideal", "--ranks", ranks,
                          *one_size("hierarchical", "1GiB"))
                  for down, ranks in [("18x5", "89"), ("18x50", "890")])),
        Request("`multi-tree` and `auto` allreduce, 1 GiB, 1,024 hosts, `--exact`", 3,
                predict("allreduce", tree("32x32"), "--exact",
                        *one_size("multi-tree,auto", "1GiB"))),
        Request("Step with 256 experts and 16 stages, 2,048 GPUs", 3,
                training(folder, 2048, deepseek)),
    ]


def cpu_seconds(pid: int) -> float:
    """Of a process and all its descendants so far."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds(int(child)) for child in children)


def honest_share(forecasts: list[tuple[float, float]], total: float) -> float | None:
    """Forecasts are the CPU seconds so far and those said to be left. The first tenth does not
    count, and neither does the last second, since the command never says less."""
    verdicts = [1 / 3 <= left / (total - used) <= 3 for used, left in forecasts
                if total / 10 <= used <= total - 1]
    return sum(verdicts) / len(verdicts) if verdicts else None


def measure(tutti: str, arguments: list[str], limit: float) -> Usage:
    """Runs the command on a terminal, and interrupts it after `limit` CPU seconds."""
    terminal, errors = pty.openpty()
    start = time.monotonic()
    process = subprocess.Popen([tutti, *arguments, "--jobs", "1"], stdout=subprocess.DEVNULL,
                               stderr=errors)
    os.close(errors)
    forecasts, text, percent, stopped = [], "", 0, False
    while True:
        try:
            if select.select([terminal], [], [], 0.2)[0]:
                text = (text + os.read(terminal, 4096).decode(errors="replace"))[-400:]
        except OSError:  # the command has ended
            break
        used = cpu_seconds(process.pid)
        if used > limit and not stopped:
            stopped = True
            process.send_signal(signal.SIGINT)
        for shown, number, unit in TIME_LEFT.findall(text)[-1:]:
            if int(shown) < percent:
                print(f"{tutti} {' '.join(arguments)}: progress fell from {percent}% to {shown}%")
            percent = int(shown)
            # On a busy machine, the command gets only a share of the time that it forecasts.
            left = int(number) * SECONDS[unit] if number else math.inf
            forecasts.append((used, left * used / (time.monotonic() - start)))
    os.close(terminal)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0 and not stopped:
        raise RuntimeError(f"{tutti} {' '.join(arguments)} failed: {text}")
    seconds = usage.ru_utime + usage.ru_stime
    return Usage(seconds, usage.ru_maxrss / 1024, stopped,
                 None if stopped else honest_share(forecasts, seconds))


def measure_old(old: str, request: Request, limit: float, keep: Path) -> Usage:
    file = keep / (re.sub(r"\W+", "-", request.title) + ".json")
    if not file.exists():
        file.write_text(json.dumps(asdict(measure(old, request.arguments, limit))))
    return Usage(**json.loads(file.read_text()))


def figure(value: float, is_least: bool, unit: str = "") -> str:
    return f"{'at least ' if is_least else ''}{value:.{0 if value >= 20 else 1}f}{unit}"


def print_row(request: Request, options: argparse.Namespace, keep: Path) -> None:
    new = measure(options.tutti, request.arguments, options.limit)
    cells = [request.title, figure(new.seconds, new.stopped), f"{new.megabytes:.0f}"]
    if options.old and not new.stopped:
        # Past the target, more time would only show by how much it is met.
        limit = min(options.limit, max(1.2 * request.target * new.seconds, 10))
        old = measure_old(options.old, request, limit, keep)
        cells += [figure(old.seconds, old.stopped), f"{old.megabytes:.0f}",
                  figure(old.seconds / new.seconds, old.stopped, "×")]
    else:
        cells += ["", "", ""]
    cells.append(f"{request.target}×")
    large = measure(options.tutti, request.tenfold, options.limit) if request.tenfold else None
    cells.append(figure(large.seconds / new.seconds, large.stopped, "×") if large else "")
    shares = [each.honest_share for each in (new, large) if each and each.honest_share is not None]
    cells.append(f"{min(shares):.0%}" if shares else "")
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tutti", default="build/bin/tutti")
    parser.add_argument("--old", help="the command of the older build")
    parser.add_argument("--limit", type=float, default=400, help="CPU seconds for one command")
    parser.add_argument("--only", default="", help="a regular expression for the titles to run")
    parser.add_argument("--keep", type=Path, help="keeps the older build's times there for reuse")
    options = parser.parse_args()

    print("\n| Request | CPU s | MB | Release 0.1, CPU s | MB | Faster | Target "
          "| Ten times the size | Time left within 3× |\n|---|" + 8 * "--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for request in requests(Path(scratch)):
            if re.search(options.only, request.title):
                print_row(request, options, options.keep or Path(scratch))


if __name__ == "__main__":
    main()
