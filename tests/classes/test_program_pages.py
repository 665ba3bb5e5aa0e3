"""The pages of a class that hands in programs, in a real browser."""

import pytest

from tests.classes.pages import find, follow, overflowing, shown
from tests.helpers import SOUND_SOURCE, need_sandbox, read_grades, softgrade, write
from tests.programs import PLANTED

pytestmark = pytest.mark.slow
LONG = "a" * 70
SUBMISSIONS = {
    "s01.py": SOUND_SOURCE,
    "s02.py": PLANTED["python.no-shift.everywhere"].source,
    "s03.py": PLANTED["python.unimplemented.grad"].source,
    "no-shift-fan.py": PLANTED["python.wrong-shift.minimum"].source,
    f"{LONG}.py": f"raise ValueError('<img src=x>{LONG * 3}')",
    "s04.c": "int main(void) { return oops; }",
    "s05.pdf": "",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    need_sandbox()
    root = tmp_path_factory.mktemp("pages")
    for name, source in SUBMISSIONS.items():
        write(root / "in" / name, source)
    roster = "Student,ID,SIS Login ID,Section,Lab (3)\n" + "".join(
        f"{name},{n},s0{n},A,\n" for n, name in enumerate(["Zoë First", "B", "C", "D"], start=1)
    )
    softgrade("class", "in", "--out", "out", "--roster", write(root / "r.csv", roster), cwd=root)
    return root / "out"


def test_filter_and_sort_survive_back_and_reload(browser, graded):
    browser.get((graded / "index.html").as_uri())
    find(browser, "input")[0].send_keys("s0 python")
    find(browser, "[data-key=score]")[0].click()
    expected = ["s02.py", "s03.py", "s01.py"]
    assert shown(browser) == expected
    browser.refresh()
    assert shown(browser) == expected
    browser.find_element("css selector", "#grades tbody a").click()
    assert "staff" in browser.current_url
    browser.back()
    assert shown(browser) == expected


def test_the_filter_finds_a_rosters_names_and_an_id_matches_only_itself(browser, graded):
    for query, names in [("zoe", ["s01.py"]), ("no-shift", ["s02.py"])]:
        browser.get(f"{(graded / 'index.html').as_uri()}#filter={query}")
        assert shown(browser) == names
    browser.get((graded / "index.html").as_uri())
    follow(browser, browser.find_element("xpath", "//section[.//code = 'crash']//a"))
    assert shown(browser) == [f"{LONG}.py"]


def test_the_class_page_says_whom_to_look_at_and_what_to_reteach(browser, graded):
    browser.get((graded / "index.html").as_uri())
    assert "s05.pdf,SCORE,,,,,," in find(browser, ".looks")[0].text
    assert len(find(browser, ".lesson details > pre")) == len(find(browser, ".lesson")) == 4
    browser.find_element("xpath", "//summary[. = 'Pass rates']").click()
    text = find(browser, "main")[0].text
    assert "median of 6" in text and "probs-basic 4 of 6" in text
    assert not find(browser, "img")


def test_a_students_page_has_one_cause_for_a_compile_error_and_names_what_a_skip_waits_for(
    browser, graded
):
    browser.get((graded / "feedback/s04.c.html").as_uri())
    assert (len(find(browser, "section")), find(browser, "table")) == (1, [])
    browser.get((graded / "feedback/s03.py.html").as_uri())
    assert "Skipped until grad-basic passes" in find(browser, "table")[0].text


def test_nothing_overflows_a_phone_or_a_sheet_of_paper(browser, graded):
    assert overflowing(browser, graded) == []


def test_marks_find_a_name_however_its_accents_are_stored_and_pass_over_other_columns():
    need_sandbox()
    write("in/zoe\u0308.py", SOUND_SOURCE)
    write("softgrade.toml", "[manual]\nessay = 10\n")
    write("marks.csv", "student,marker,essay,\nzo\u00eb.py,second,7,\n")
    softgrade("class", "in", "--out", "out", "--marks", "marks.csv")
    assert [row["score"] for row in read_grades("out").values()] == ["107"]
    write("marks.csv", "student,essay,add\nzo\u00eb.py,7,1\n")
    done = softgrade("class", "in", "--out", "out", "--marks", "marks.csv")
    assert "may decide only essay, essay_comment" in done.stderr
