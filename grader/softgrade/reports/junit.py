"""Writes JUnit XML, with one test for each check. Jenkins reads `message`, and GitLab the text."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from softgrade.base.result import Outcome, Result
from softgrade.reports.wording import explanation, measurement, skipped


def render(result: Result) -> str:
    """Returns the result as JUnit XML."""
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="softgrade")

    def add_case(name: str, tag: str = "", message: str = "", text: str = "") -> None:
        case = SubElement(suite, "testcase", classname="softgrade", name=name)
        if tag:
            SubElement(case, tag, message=message).text = text
        if measured := next(
            (measurement(check) for check in result.checks if check.id == name), ""
        ):
            SubElement(case, "system-out").text = measured

    if result.error:
        add_case("grading", "error", result.error.partition("\n")[0], result.error)
    for check in result.checks:
        if check.failure:
            named = (
                f"{cause.id}: {cause.title}"
                for cause in result.mistakes
                if check.id in cause.checks
            )
            add_case(
                check.id, "failure", next(named, check.failure.message), explanation(check, result)
            )
        else:
            add_case(
                check.id,
                "skipped" if check.outcome is Outcome.SKIPPED else "",
                skipped(check),
                skipped(check),
            )
    suite.set("tests", str(len(suite)))
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"*/{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
