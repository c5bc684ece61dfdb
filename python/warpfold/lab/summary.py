"""Figures computed from samples."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .peers import PEERS
from .record import AnyRow, Record, Row

NOISY_RATIO = 1.2


@dataclass(frozen=True)
class Summary:
    """Percentiles of samples. `spread` is the interquartile range as a share of the median."""

    p50: float
    p95: float
    p99: float
    spread: float

    @property
    def noisy(self) -> bool:
        return self.p95 >= NOISY_RATIO * self.p50


def summarize(samples: list[float]) -> Summary:
    p25, p50, p75, p95, p99 = map(float, np.percentile(samples, [25, 50, 75, 95, 99]))
    return Summary(p50, p95, p99, (p75 - p25) / p50)


def device_time(row: AnyRow, profile: str) -> Summary | None:
    """None unless the profile was timed on this row."""
    result = row.results.get(profile)
    return summarize(result.device_us) if result and result.status == "ok" else None


def median_us(row: AnyRow, profile: str) -> float | None:
    summary = device_time(row, profile)
    return summary.p50 if summary else None


def with_role(record: Record, role: str) -> list[str]:
    """The names of the profiles that are "ours", a "peer" or the "floor"."""
    known = [profile for profile in record.profiles if profile.peer in PEERS]
    return [profile.name for profile in known if PEERS[profile.peer].role == role]


def with_options(record: Record, **options: object) -> str:
    """The name of warpfold's profile with exactly these options, or an empty one."""
    ours = (each for each in record.profiles if each.peer == "warpfold")
    return next((profile.name for profile in ours if profile.options == options), "")


def fastest(row: AnyRow, profiles: Iterable[str]) -> str:
    """The name of the fastest of those that were timed, or an empty one."""
    times = {name: us for name in profiles if (us := median_us(row, name))}
    return min(times, key=times.__getitem__, default="")


def floor_us(record: Record, row: Row) -> float | None:
    return median_us(row, fastest(row, with_role(record, "floor")))


def speedup(row: AnyRow, profile: str, against: Iterable[str]) -> float | None:
    """How many times as fast `profile` is as the best of `against`."""
    ours, theirs = median_us(row, profile), median_us(row, fastest(row, against))
    return theirs / ours if ours and theirs else None


def target_us(record: Record, row: Row) -> float | None:
    """A target in microseconds holds only on the reference card, and any only with cold caches."""
    case = row.case
    if record.device != "cuda" or not record.method.rotation_bytes:
        return None
    if case.target_floors and (floor := floor_us(record, row)):
        return case.target_floors * floor
    return case.target_us if record.card == record.reference_card else None


def noise(first: Summary, second: Summary, least: float) -> float:
    """The relative difference between two medians that proves nothing."""
    return max(least, first.spread + second.spread)
