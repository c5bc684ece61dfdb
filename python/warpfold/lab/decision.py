"""Decides each claim of an experiment from the samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean, geometric_mean
from typing import TypeVar

from .case import Claim
from .record import AnyRow, Record
from .summary import device_time, fastest, noise, with_options, with_role

# Samples of one run agree more closely than two runs do, so less than this is never a difference.
LEAST_NOISE = {"cuda": 0.02, "cpu": 0.05}

_Row = TypeVar("_Row", bound=AnyRow)


@dataclass(frozen=True)
class Decision:
    """`verdict` is "supported", "caveated", "rejected", "no difference" or "undecided"."""

    statement: str
    verdict: str
    evidence: str
    caveats: list[str]


def claims_of(record: Record) -> list[Claim]:
    """The experiment's claims, or the obvious one where it makes none."""
    ours = with_options(record) or next(iter(with_role(record, "ours")), "")
    if record.claims or not ours or not rivals(record, Claim("", ours)):
        return record.claims
    return [Claim(f"{ours} is faster than the best alternative.", ours)]


def rivals(record: Record, claim: Claim) -> list[str]:
    return claim.against or [name for name in with_role(record, "peer") if name != claim.profile]


def rows_of(rows: Iterable[_Row], claim: Claim) -> list[_Row]:
    return [row for row in rows if not claim.sets or row.case.set in claim.sets]


def _some(names: list[str]) -> str:
    return "; ".join(names[:3]) + (f"; and {len(names) - 3} more" if len(names) > 3 else "")


def decide(record: Record, claim: Claim) -> Decision:
    ratios, margins = [], []
    slower, noisy, missing, broken, wrong = [], [], [], [], []
    against = rivals(record, claim)
    for row in rows_of(record.every_row, claim):
        statuses = {name: result.status for name, result in row.results.items()}
        if statuses.get(claim.profile) == "wrong":
            wrong.append(row.case.name)
        if any(statuses.get(name) == "failed" for name in against):
            broken.append(row.case.name)
        ours, theirs = device_time(row, claim.profile), device_time(row, fastest(row, against))
        if not ours or not theirs:
            missing.append(row.case.name)
            continue
        ratios.append(theirs.p50 / ours.p50)
        margins.append(1 + noise(ours, theirs, LEAST_NOISE.get(record.device, 0.05)))
        if ratios[-1] * margins[-1] < 1:
            slower.append(row.case.name)
        if ours.noisy or theirs.noisy:
            noisy.append(row.case.name)

    found = {
        "Slower on": slower,
        "Noisy samples on": noisy,
        "Not compared on": missing,
        "A rival failed on": broken,
    }
    caveats = [f"{words} {_some(names)}." for words, names in found.items() if names]
    if wrong:
        return Decision(claim.statement, "rejected", f"Wrong result on {_some(wrong)}.", caveats)
    if not ratios:
        return Decision(claim.statement, "undecided", "No case has times for both sides.", [])

    mean, margin = geometric_mean(ratios), fmean(margins)
    faster = sum(ratio > each for ratio, each in zip(ratios, margins, strict=True))
    evidence = (
        f"{mean:.2f} times as fast (geometric mean; noise {margin - 1:.0%}). Cases: "
        f"{faster} faster, {len(slower)} slower, {len(ratios) - faster - len(slower)} level."
    )
    if mean * margin < claim.at_least:
        verdict = "rejected"
    elif not faster and not slower and claim.at_least >= 1:
        verdict = "no difference"
    else:
        if mean < claim.at_least * margin:
            caveats.append(f"The mean is within the noise of {claim.at_least:g}.")
        verdict = "caveated" if caveats else "supported"
    return Decision(claim.statement, verdict, evidence, caveats)


def limits(record: Record) -> list[str]:
    """What the record cannot show."""
    results = [result for row in record.every_row for result in row.results.values()]
    inputs = "" if record.programs else ", with dense, normally distributed inputs"
    found = [f"One run on one machine ({record.card}){inputs}."]
    if not record.complete:
        found.append("The run was interrupted; only its finished cases count.")
    if counts := [len(result.device_us) for result in results if result.status == "ok"]:
        span = " to ".join(map(str, sorted({min(counts), max(counts)})))
        found.append(f"A figure rests on {span} samples; with under 100, p99 is near the largest.")
    if record.programs:
        return found + record.notes
    warm = [
        row.case.name
        for row in record.rows
        for copies in [max((result.copies for result in row.results.values()), default=0)]
        if 0 < copies * row.case.input_bytes < record.method.rotation_bytes
    ]
    if not record.method.rotation_bytes:
        found.append("Caches were warm: every call read the same input.")
    elif warm:
        found.append(f"The copies were too small to be surely out of the cache on {_some(warm)}.")
    if record.device == "cuda" and not any(result.profiled for result in results):
        found.append("Achieved occupancy, DRAM throughput and kernel time were not measured.")
    return found + record.notes
