"""Text, bytes and sets as inputs and answers, and the settings that one question may have."""

import pytest

from tests.helpers import grade_text, softgrade, write
from tests.programs import edited

CONFIG = """
[questions.tokens]
call = "tokens(text)"
inputs = { text = "choice(text(3 * N), '')" }

[questions.vocabulary]
call = "ids, rare = vocabulary(text.split(), stop)"
answers = ["ids", "rare"]
inputs = { text = "text(4 * N)", stop = "{'the', 'a'}" }

[questions.encode]
call = "encode(data, merges)"
inputs = { data = "text(N).encode()", merges = "{(b'l', b'o'): 50000, (b'n', b'e'): 50001}" }

[questions.decode]
call = "decode(data)"
inputs = { data = "text(N + 3).encode()" }
"""
SOLUTION = """
import re
def tokens(text): return re.findall(r"\\w+|[^\\w ]", text.lower())
def vocabulary(words, stop):
    kept = sorted(set(words) - stop)
    return {w: i for i, w in enumerate(kept)}, {w for w in kept if words.count(w) == 1}
def encode(data, merges):
    ids = []
    while data:
        pair = data[:1], data[1:2]
        ids.append(merges.get(pair, data[0]))
        data = data[1 + (pair in merges):]
    return ids + [50002]
def decode(data): return data.decode().upper()
"""


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    write(folder / "softgrade.toml", CONFIG)
    done = softgrade("key", write(folder / "solution.py", SOLUTION), cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "softgrade.toml"


@pytest.mark.slow
def test_the_order_of_a_dict_and_the_type_of_a_list_do_not_count(config, quick_python):
    edits = [
        *("in enumerate(kept)}", "in reversed([*enumerate(kept)])}"),
        *(
            "{w for w in kept if words.count(w) == 1}",
            "frozenset(w for w in kept if words.count(w) < 2)",
        ),
        *("return re.findall(", "return tuple(re.findall(", "text.lower())", "text.lower()))"),
        *("ids + [50002]", "np.array(ids + [50002])"),
    ]
    assert grade_text(edited(SOLUTION, edits), config=config).score == 40


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "question", "words"),
    [
        ("text.lower()", "text", "tokens", "at [0] there is '"),
        ("set(words) - stop", "set(words) | {'<pad>'}", "vocabulary", "should not have '<pad>'"),
        ("== 1", "== 2", "vocabulary", "the first difference in rare: it"),
        ("50002", "50003", "encode", "50002"),
        (" + [50002]", "", "encode", "there is nothing more, where 50002 is needed"),
        (".upper()", ".upper() + ' '", "decode", "there is ' ', where nothing more is needed"),
        ("data.decode()", "data", "decode", "there is bytes, where text is needed"),
    ],
)
def test_the_first_difference_is_shown(config, quick_python, old, new, question, words):
    result = grade_text(edited(SOLUTION, [old, new]), config=config)
    (cause,) = result.causes
    assert (result.score, cause.checks, result.warnings) == (30, (f"{question}-basic",), ())
    assert words in " ".join([cause.title, *cause.notes, cause.failure.expected])


def test_a_students_text_cannot_steer_the_terminal(config, quick_python):
    write("work.py", edited(SOLUTION, [".upper()", ".upper() + '\\x1b[2J\\u202e'"]))
    assert not {"\x1b", "\u202e"} & set(softgrade("check", "work.py", "--config", config).stdout)


def test_a_question_may_have_no_input(course):
    course('[questions.f]\ncall = "f()"', solution := "def f(): return {'a', 'b'}, 0.5")
    assert grade_text(solution).score == 10 and grade_text(solution.replace("b", "c")).score == 0


def test_a_question_may_set_its_decimals(course):
    table = '[questions.{}]\ncall = "f(x)"\ninputs.x = "array(N)"\n'
    course(f"{table.format('a')}{table.format('b')}decimals = 2", "def f(x): return 3 * x")
    assert [question.score for question in grade_text("def f(x): return 3.003 * x").questions] == [
        0,
        10,
    ]


def test_the_points_of_a_check_with_no_weight_go_to_the_questions_others(course):
    config = (
        'points.f = 10\nweights.f-extreme = 0\n[questions.f]\ncall = "f(x)"\ninputs.x = "array(N)"'
    )
    assert "full marks, 10 points" in course(config, "def f(x): return 3 * x")
