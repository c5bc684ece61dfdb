import dataclasses
import json
from html.parser import HTMLParser

import pytest

from warpfold.lab import report
from warpfold.lab.case import Claim
from warpfold.lab.cli import main
from warpfold.lab.decision import decide
from warpfold.lab.errors import LabError
from warpfold.lab.record import ProfiledKernel, load, save
from warpfold.lab.report import plots, tables
from warpfold.lab.report.document import to_markdown
from warpfold.lab.report.page import to_html
from warpfold.lab.summary import summarize


def test_percentiles_and_the_noisy_flag():
    summary = summarize([float(n) for n in range(101)])
    assert (summary.p50, summary.p95, summary.p99) == (50, 95, 99)
    assert summarize([10.0] * 8 + [12.0] * 2).noisy
    assert not summarize([10.0] * 8 + [11.9] * 2).noisy


@pytest.mark.parametrize(
    ("ours", "at_least", "spread", "verdict"),
    [
        ([5, 5], 1, 0.002, "supported"),
        ([5, 5], 3, 0.002, "rejected"),
        ([5, 5], 2, 0.002, "caveated"),
        ([2, 12], 1, 0.002, "caveated"),
        ([2, 2], 1, 0.3, "caveated"),
        ([5, "failed"], 1, 0.002, "caveated"),
        ([5, "wrong"], 1, 0.002, "rejected"),
        ([12, 12], 1, 0.002, "rejected"),
        ([9.9, 10.1], 1, 0.002, "no difference"),
        ([9, 9], 1, 0.1, "no difference"),
        (["skipped", "skipped"], 1, 0.002, "undecided"),
    ],
)
def test_decisions(make_record, ours, at_least, spread, verdict):
    times = {"warpfold": ours, "torch": [30, 10], "cub": [10, 30], "floor": [1, 1]}
    claim = Claim("Faster.", "warpfold", at_least=at_least)
    assert decide(make_record(times, spread=spread), claim).verdict == verdict


def test_set_figures_targets_and_agreement(make_record):
    times = {"warpfold": [10, 20], "invariant": [11, 22], "torch": [20, 160], "floor": [5, 10]}
    record = make_record(times, reference_card="H100")
    facts = [(10.5, {"torch": 20.5}), (19.0, {"torch": 100.0})]
    for row, (target, reference) in zip(record.rows, facts, strict=True):
        row.case = dataclasses.replace(row.case, target_us=target, reference_us=reference)
    expected = ["-", "2 of 2", "1 of 2", "4.00", "2.00", "50%", "+10.0%", "+10.0%"]
    assert tables.sets(record).rows == [expected]
    text, apart = tables.agreement(record)
    assert "1 of 2" in text.text
    assert [line[-1] for line in apart.rows] == ["+60.0%"]

    record.machine["card"] = "A100"
    assert tables.sets(record).rows[0][2] == "-"
    assert tables.agreement(record) == []


def test_the_profiler_splits_device_time(make_record):
    (row,) = make_record({"warpfold": [30]}).rows
    assert tables.profiled(row).rows == []
    row.results["warpfold"].profiled = [
        ProfiledKernel("first", 24, 0.9, 0.8, 2**26, 0),
        ProfiledKernel("second", 2, 0.1, 0.01, 0, 0),
    ]
    assert tables.profiled(row).rows[0][1:8] == [
        "2",
        "30.00",
        "24.00",
        "2.00",
        "4.00",
        "90%",
        "80%",
    ]


def test_a_grid_of_cases_becomes_a_map(make_record):
    shapes = [(1, 64), (1, 128), (8, 64), (8, 128)]
    record = make_record({"warpfold": [1, 2, 4, 8], "torch": [4] * 4}, shapes=shapes)
    (plot,) = plots.speedups(record, Claim("", "warpfold"))
    assert ">columns<" in plot.svg
    assert (plot.svg.count('"win"'), plot.svg.count('"loss"')) == (3, 1)


def test_names_stay_text(make_record, tmp_path):
    name = '</title><img src="x"> | *a*'
    save(make_record({"warpfold": [1, 2], "torch": [3, "failed"]}), path := tmp_path / "r.json")
    text = path.read_text()
    for word in ("Which?", "H100", "a cause"):
        text = text.replace(json.dumps(word), json.dumps(name))
    text = text.replace('"name":"torch"', f'"name":{json.dumps(name)}')
    path.write_text(text.replace('"torch":', f"{json.dumps(name)}:"))
    blocks = report.full(load(path))

    parser, tags, data = HTMLParser(), [], []
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.handle_data = data.append
    parser.feed(to_html(name, blocks))
    assert "svg" in tags
    assert not {"img", "script", "link"} & set(tags)
    assert data.count(name) > 4
    assert name not in to_markdown(blocks)


def test_updating_a_page_touches_only_the_figures(make_record, tmp_path):
    page = tmp_path / "performance.md"
    page.write_text(f"# Before\n{report.BEGIN}\nstale\n{report.END}\nAfter\n")
    report.update_page(page, [make_record({"warpfold": [12.34], "torch": [20]})])
    before, figures = page.read_text().split(report.BEGIN)
    assert before == "# Before\n"
    assert figures.endswith(f"{report.END}\nAfter\n")
    assert "12.34" in figures
    assert "stale" not in figures
    page.write_text(report.BEGIN)
    with pytest.raises(LabError, match="needs the line"):
        report.update_page(page, [])


@pytest.mark.parametrize(
    ("new", "fields", "status", "words"),
    [
        ({"warpfold": [10.2], "torch": [40]}, {}, 0, "worse: 0"),
        ({"warpfold": [10.5]}, {}, 1, "worse: 1"),
        ({"warpfold": [10.5]}, {"spread": 0.1}, 0, "worse: 0"),
        ({"warpfold": ["wrong"]}, {}, 1, "worse: 1"),
        ({"warpfold": [5]}, {"machine": {"card": "A100"}}, 1, "different cards"),
        ({"warpfold": [5]}, {"shapes": [(3, 5)]}, 1, "different cases"),
        ({"warpfold": [5]}, {"complete": False}, 1, "interrupted"),
        ({"torch": [5]}, {}, 1, "in common"),
    ],
)
def test_compare(make_record, tmp_path, capsys, new, fields, status, words):
    save(make_record({"warpfold": [10], "torch": [20]}), tmp_path / "old.json")
    save(make_record(new, **fields), tmp_path / "new.json")
    assert main(["compare", str(tmp_path / "old.json"), str(tmp_path / "new.json")]) == status
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:100], "cannot read"),
        (lambda _: "[]", "not a record"),
        (lambda text: text.replace('"version":2', '"version":3'), "version 3"),
        (lambda text: text.replace('"device_us":[', '"device_us":["fast",'), "not a float"),
        (lambda text: text.replace('"device_us":[', '"device_us":[0,'), "positive"),
    ],
)
def test_a_record_loads_whole_or_not_at_all(make_record, tmp_path, damage, words):
    record, path = make_record({"warpfold": [10]}), tmp_path / "r.json"
    save(record, path)
    assert load(path) == record
    path.write_text(damage(path.read_text()))
    with pytest.raises(LabError, match=words):
        load(path)
