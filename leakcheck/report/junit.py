"""JUnit XML: a suite for each file with findings, and a failed test for each finding."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from leakcheck.findings import Finding
from leakcheck.report.result import Result
from leakcheck.report.summary import coverage
from leakcheck.report.text import details, place, printable, relative_path, with_cell


def render(result: Result, root: Path) -> str:
    by_file: dict[str, list[Finding]] = {}
    for finding in result.findings:
        by_file.setdefault(printable(relative_path(finding.location.path, root)), []).append(finding)

    report = Element("testsuites", _totals("leakcheck", len(result.findings)))
    for path, findings in by_file.items():
        suite = SubElement(report, "testsuite", _totals(path, len(findings)))
        for finding in findings:
            name = f"{finding.code} {place(finding.location, root)}"
            case = SubElement(
                suite, "testcase", name=name, classname=path, file=path, line=str(finding.location.file_line)
            )
            message = printable(with_cell(finding.message, finding.location))
            SubElement(case, "failure", type=finding.severity, message=message).text = details(finding, root)
    if not by_file:  # Some CI servers fail a report that holds no test.
        suite = SubElement(report, "testsuite", _totals("leakcheck", 0))
        SubElement(suite, "testcase", name="no findings", classname="leakcheck")
    if not result.summary.is_conclusive:
        suite = SubElement(report, "testsuite", _totals("leakcheck coverage", 0), skipped="1")
        case = SubElement(suite, "testcase", name="followed from data to score", classname="leakcheck")
        SubElement(case, "skipped", message=coverage(result.summary))
        report.set("tests", str(len(report.findall("*/testcase"))))
    indent(report)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(report, encoding="us-ascii").decode()}\n'


def _totals(name: str, failures: int) -> dict[str, str]:
    return {"name": name, "tests": str(failures or 1), "failures": str(failures), "errors": "0"}
