"""The jobs that an instructor does on the pages of a class with questions and an essay."""

from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.classes.pages import find, follow, overflowing, shown
from tests.helpers import eventually, read_grades, softgrade

pytestmark = pytest.mark.slow


def visit(browser, page):
    browser.get("about:blank")
    browser.get(f"{Path('out').resolve().as_uri()}/{page}")
    return find(browser, "main")[0].text


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def numbers(browser):
    return [int(name[-4:]) for name in shown(browser)]


def test_the_class_page_leads_with_what_to_do(browser, week):
    text = visit(browser, "index.html")
    order = ["Check your solution to conv_backward: 4", "hw.pdf", "with no submission"]
    order += ["nothing was answered", "Mark essay: 10 still", "Late: Test, Student 1003", "Scores"]
    assert sorted(order, key=text.index) == order and "a person has yet" not in text
    doubt = find(browser, ".doubt")[0].text
    assert "right unless pad is 0" in doubt and "dpadded[pad : pad + len(x)]" in doubt
    follow(browser, find(browser, ".doubt a")[0])
    assert numbers(browser) == [1001, 1002, 1003, 1004]


def test_the_filter_is_one_tab_away_and_pairs_a_question_with_a_mistake(browser, week):
    visit(browser, "index.html")
    press(browser, Keys.TAB, "affine_forward ignored-argument")
    assert numbers(browser) == [1005, 1007]
    assert find(browser, "#grades")[0].location["y"] < 300
    visit(browser, "index.html#filter=tanh+ignored-argument")
    assert numbers(browser) == []


def test_there_are_scores_to_sort_before_the_essays_are_marked(browser, week):
    assert "mean on the checks" in visit(browser, "index.html#sort=-score")
    assert numbers(browser)[:4] == [1001, 1002, 1003, 1004]
    find(browser, "#order")[0].send_keys("affine_backward")
    assert numbers(browser)[:3] == [1011, 1010, 1006]


def test_causes_are_ranked_by_points_without_unwritten_functions(browser, week):
    visit(browser, "index.html")
    first = find(browser, ".question")[0]
    assert first.text.startswith("affine_forward: 20 points lost")
    assert "unimplemented" not in "".join(
        q.get_attribute("textContent") for q in find(browser, ".question")
    )
    follow(browser, first.find_element("css selector", "a"))
    assert numbers(browser) == [1005, 1007]


def test_the_staff_see_a_secret_case_and_the_work_and_the_student_neither(browser, week):
    text = visit(browser, "staff/student1009_1009.html")
    fault = find(browser, ".fault")[0].text
    assert "a secret case" in fault and "x = np.array(" in fault and "def tanh(x)" in fault
    assert "Why subtract the maximum?" in text and find(browser, ".prose math msub")
    assert find(browser, ".file .code .k") and find(browser, ".prose strong")
    assert find(browser, "img")[0].get_property("naturalWidth") == 1
    theirs = visit(browser, "feedback/student1009_1009.html")
    assert "a case whose input is not shown fails in tanh" in theirs
    assert not ("np.array(" in theirs or "def tanh" in theirs or find(browser, "[href*=staff]"))


@pytest.mark.parametrize("page", ["staff/student1002_1002.html", "marking/essay.html"])
def test_a_students_content_runs_nothing_and_fetches_nothing(browser, week, page):
    browser.get_log("browser")
    assert visit(browser, page) and browser.title != "run"
    assert browser.get_log("browser") == []  # The page's policy has had nothing left to block.
    assert not find(browser, ".prose :is(script, iframe, style, input, a, [onerror], [src^=http])")


def test_a_students_page_starts_with_what_was_lost(browser, week):
    text = visit(browser, "feedback/student1005_1005.html")
    assert text.index("affine_forward 0/10") < text.index("What to mend")
    assert "`" not in text and "Note: out is wrong" not in text
    visit(browser, "feedback/student1001_1001.html")
    assert find(browser, "td.partly") and not find(browser, "td.failed")
    assert "None of the homework's functions" in visit(browser, "feedback/blank_1010.html")
    assert not find(browser, "section, table")


def test_marks_are_typed_survive_a_reload_and_reach_the_grades(browser, week):
    place = {"behavior": "allow", "downloadPath": str(Path.cwd())}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", place)
    assert "says 1001" in visit(browser, "marking/essay.html")
    find(browser, "input")[0].click()
    press(browser, "0", Keys.ENTER, "17,5", Keys.TAB, '-2.5 for "why"; see p. 3', Keys.ENTER, "21")
    browser.refresh()
    find(browser, "#download")[0].click()  # It leads to the mark that is too high.
    press(browser, Keys.END, Keys.BACKSPACE)
    assert "3 of 11 marked" in find(browser, "#progress")[0].text
    find(browser, "#download")[0].click()
    eventually(Path("essay-marks.csv").exists)
    softgrade("class", "in", "--out", "out", "--marks", "essay-marks.csv")
    assert {name: row["essay"] for name, row in read_grades("out").items() if row["essay"]} == {
        "blank_1010": "0",
        "paper_1011": "17.5",
        "student1001_1001": "2",
    }
    assert 'On essay: -2.5 for "why"; see p. 3' in visit(browser, "feedback/paper_1011.html")
    assert "not in adjustments.csv" not in visit(browser, "marking/essay.html").lower()


def test_nothing_overflows_a_phone_or_a_sheet_of_paper(browser, week):
    assert overflowing(browser, Path("out")) == []


def test_a_line_is_copied_from_the_keyboard(browser, week):
    visit(browser, "index.html")
    browser.execute_cdp_cmd(
        "Browser.grantPermissions",
        {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]},
    )
    line, button = find(browser, ".offer > *")[:2]
    button.send_keys(Keys.ENTER)
    eventually(lambda: button.text == "Copied")
    copied = browser.execute_script("return navigator.clipboard.readText()")
    assert copied == f"{line.text}\n" and "conv_backward" in copied


def test_a_list_has_a_caption_and_a_search_leaves_it(browser, week):
    visit(browser, "index.html")
    follow(browser, find(browser, ".doubt a")[0])
    assert find(browser, "#shown")[0].text == "4 of 11 with the same answers to conv_backward"
    find(browser, "#filter")[0].send_keys("1007")
    assert numbers(browser) == [1007]


def test_the_order_outlasts_a_students_page_and_its_column_shows_on_a_phone(browser, week):
    visit(browser, "index.html#sort=q-affine_backward")
    before = numbers(browser)
    find(browser, "#grades tbody a")[0].click()
    find(browser, "nav a")[0].click()
    assert numbers(browser) == before != sorted(before)
    size = {"width": 320, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    headers = [header.text for header in find(browser, "#grades thead th") if header.text]
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert headers == ["Student", "Score", "affine_backward", "What was lost"]


def test_a_listing_has_the_students_numbers_and_marks_the_line(browser, week):
    text = visit(browser, "staff/student1006_1006.html")
    (line,) = find(browser, ".fault .at")
    assert line.text.strip() == "db = dout.mean(axis=0)" and "Your grade" not in text
    assert f"line {line.get_attribute('data-line')}" in find(browser, ".slip")[0].text
    assert "db = dout.sum(axis=0)" in find(browser, ".fault")[0].text


def test_the_marking_page_has_the_question_once(browser, week):
    assert visit(browser, "marking/essay.html").count("Why subtract the maximum?") == 1
