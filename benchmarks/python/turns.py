"""tutti and a peer take turns inside the same processes, so that the machine's moods hit both."""
import statistics
import time
from typing import Callable

Action = Callable[[], object]


def row(label: str, ours: Action, theirs: Action, calls: int, line_up: Action) -> str:
    """Of a Markdown table: both median times a call in µs, and the median of their ratios."""
    times: dict[Action, list[float]] = {ours: [], theirs: []}
    for turn in range(15):
        for action in (ours, theirs) if turn % 2 else (theirs, ours):
            action()
            line_up()
            start = time.perf_counter()
            for _ in range(calls):
                action()
            times[action].append((time.perf_counter() - start) / calls * 1e6)
    ratio = statistics.median(peer / own for own, peer in zip(times[ours], times[theirs]))
    own, peer = (statistics.median(each) for each in times.values())
    digits = 2 if own < 10 else 0
    return f"| {label} | {own:.{digits}f} | {peer:.{digits}f} | **{ratio:.2f}×** |"
