import math

import pytest

from warpfold.lab import experiment
from warpfold.lab.cli import main
from warpfold.lab.errors import LabError

FILE = """\
question = "Which?"
profiles = [
  "warpfold",
  # A comment between entries.
  { name = "forced", strategy = "rows", block_threads = 256 },
  "torch",
]

[[cases]]
op = "sum"
shape = "8x16"

[[cases]]
op = "argmax"
dtype = "float16"
shape = "{1, 4}x2^10"
axis = -1

[[claims]]
statement = "Faster."
profile = "forced"
"""


def load(tmp_path, text):
    path = tmp_path / "mine.toml"
    path.write_bytes(text.encode())
    return experiment.load_experiment(str(path))


@pytest.mark.parametrize("text", [FILE, "\ufeff" + FILE.replace("\n", "\r\n")])
def test_reads_cases_profiles_and_claims(tmp_path, text):
    record = load(tmp_path, text)
    assert [row.case.name for row in record.rows] == [
        "sum float32 8x16 axis=all",
        "argmax float16 1x1024 axis=-1",
        "argmax float16 4x1024 axis=-1",
    ]
    assert record.profiles[1].options == {"strategy": "rows", "block_threads": 256}
    assert record.claims[0].profile == "forced"


@pytest.mark.parametrize(
    ("right", "mistake", "line", "words"),
    [
        ("question", "qestion", 1, "did you mean 'question'"),
        ('"rows"', '"rovs"', 5, "did you mean 'rows'"),
        ("block_threads", "block_treads", 5, "did you mean 'block_threads'"),
        ('"torch"', '"toch"', 6, "did you mean 'torch'"),
        ('shape = "8x16"', "", 9, "'shape' is missing"),
        ('"8x16"', '"8*16"', 11, "did you mean '8x16'"),
        ('"8x16"', '"8x0"', 11, "extents of 1 or more"),
        ('"argmax"', '"argmxa"', 14, "did you mean 'argmax'"),
        ("dtype", "dtyp", 15, "did you mean 'dtype'"),
        ('"float16"', "16", 15, "must be text"),
        ("{1, 4}", "{4, 4}", 16, "appears twice"),
        ("axis = -1", "axis = 2", 17, "use -2 to 1"),
        ('profile = "forced"', 'profile = "force"', 21, "did you mean 'forced'"),
    ],
)
def test_a_mistake_names_its_line_and_remedy(tmp_path, right, mistake, line, words):
    with pytest.raises(LabError, match=rf"mine\.toml:{line}: .*{words}"):
        load(tmp_path, FILE.replace(right, mistake))


def test_refuses_broken_and_newer_files(tmp_path):
    with pytest.raises(LabError, match="line 10"):
        load(tmp_path, FILE.replace('"sum"', "sum"))
    with pytest.raises(LabError, match="version 1 only"):
        load(tmp_path, "version = 2\n" + FILE)


def test_a_word_is_a_profile():
    profile = experiment.parse_profile("two-pass:block_threads=128:invariant=true")
    assert profile.peer == "warpfold"
    assert profile.options == {"strategy": "two-pass", "block_threads": 128, "invariant": True}


def test_filters_combine():
    record = experiment.load_experiment("suite")
    record.device = "cpu"
    experiment.select(
        record, sets=["headline"], cases=["float16*4096"], profiles=["torch*"], most_bytes=2**23
    )
    assert [row.case.shape for row in record.rows] == [(1024, 4096), (4, 128, 4096)]
    assert [profile.name for profile in record.profiles] == ["torch", "torch-enabled"]
    assert [claim.at_least for claim in record.claims] == [5, 1]
    with pytest.raises(LabError, match="did you mean 'headline'"):
        experiment.select(record, sets=["hedline"], cases=[], profiles=[], most_bytes=math.inf)


def test_lists_every_shipped_experiment(capsys):
    assert main(["list"]) == 0
    names = [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]]
    assert names == [
        "argmax-map",
        "input-orders",
        "odd-shapes",
        "suite",
        "sum-strategies",
        "torch-rules",
        "user-sum",
    ]
