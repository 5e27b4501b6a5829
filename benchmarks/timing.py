"""Timing calls fairly, and naming the machine."""

import os
import platform
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from itertools import pairwise
from pathlib import Path
from typing import Any

Call = Callable[[], Any]

ROUNDS = 20
SLOW_ROUNDS = 4
"""For a call that takes several turns' time."""


class OwnTime(float):
    """A call's answer when only a part of it counts: the milliseconds of that part."""


def interleaved(calls: dict[str, Call], seconds: float) -> dict[str, list[float]]:
    """Each call's times in ms, taken in turns so that all share the machine's moods."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    clock, share = time.perf_counter, seconds / ROUNDS
    slow: set[str] = set()
    for turn in range(ROUNDS + 1):
        for name, call in calls.items():
            if name in slow and turn % (ROUNDS // SLOW_ROUNDS):
                continue
            # A slow call warms its own caches.
            if name not in slow:
                call()
            end = clock() + share
            while (start := clock()) < end:
                answer = call()
                whole = (clock() - start) * 1e3
                times[name].append(answer if isinstance(answer, OwnTime) else whole)
            if turn == 0:
                if max(times[name], default=0) > 4e3 * share:
                    slow.add(name)
                times[name].clear()
    return times


def times_of(call: Call, count: int) -> list[float]:
    """The times in ms of so many calls in a row."""
    ends = [time.perf_counter()]
    for _ in range(count):
        call()
        ends.append(time.perf_counter())
    return [(end - start) * 1e3 for start, end in pairwise(ends)]


def pin_to_one_core() -> None:
    """Keep this process, and so every runtime in it, on one core."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def cpu_name() -> str:
    """The processor, as Linux or else Python names it."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    facts = {
        key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)
    }
    family = (
        f" (family {facts['cpu family']}, model {facts['model']})" if "cpu family" in facts else ""
    )
    return facts.get("model name", platform.machine()) + family


def installed(packages: Sequence[str]) -> dict[str, str]:
    """The versions of those that are installed."""
    found = {}
    for package in packages:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found
