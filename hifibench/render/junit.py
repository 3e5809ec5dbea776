"""A gate's checks as JUnit XML: a suite for each method and a case for each figure."""

from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..core.text import printable
from ..results.gate import Check, Gate


def junit(gate: Gate) -> str:
    root = Element("testsuites", _counts("hifibench gate", gate.checks))
    for method, group in groupby(gate.checks, lambda check: printable(check.method)):
        checks = list(group)
        suite = SubElement(root, "testsuite", _counts(method, checks))
        for check in checks:
            name = printable(check.metric or "pairs scored")
            case = SubElement(suite, "testcase", classname=method, name=name)
            if check.failure:
                failure = SubElement(case, "failure", message=printable(check.failure))
                failure.text = f"baseline: {check.baseline}, run: {check.value}"
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def _counts(name: str, checks: list[Check]) -> dict[str, str]:
    failures = sum(check.failure is not None for check in checks)
    return {"name": name, "tests": str(len(checks)), "failures": str(failures), "errors": "0"}
