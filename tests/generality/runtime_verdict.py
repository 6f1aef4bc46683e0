"""What the rules say of a recorded run, set beside what the analyser says of the same text."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from runtime_recorder import Recorder

import leakcheck
from leakcheck.catalogue import FIXABLE_RULES
from leakcheck.runner.run import Run

Findings = frozenset[tuple[int, str]]


class Verdict(NamedTuple):
    source: str
    leaks: Findings
    """The line and rule of each leak that happened."""
    allowed: Findings
    """Steps that saw scored rows on which the model itself was trained: one flaw, which may be given one rule."""
    reported: Findings

    @property
    def missed(self) -> Findings:
        return self.leaks - self.reported

    @property
    def false(self) -> Findings:
        return self.reported - self.leaks - self.allowed

    @property
    def unreported(self) -> Counter[str]:
        """The rules of which there were more leaks than findings, on whatever lines."""
        return Counter(code for _, code in self.leaks) - Counter(code for _, code in self.reported)

    def annotated(self) -> str:
        """The program as a fixture, under a line that says where the analyser disagrees."""
        lines = self.source.splitlines()
        for line in {line for line, _ in self.leaks}:
            lines[line - 1] += "  # expect: " + ", ".join(sorted(code for at, code in self.leaks if at == line))
        faults = [f"misses {code} on line {line + 1}" for line, code in sorted(self.missed)]
        faults += [f"wrongly reports {code} on line {line + 1}" for line, code in sorted(self.false)]
        return "\n".join([f"# The analyser {'; '.join(faults) or 'agrees'}.", *lines, ""])


def judge(source: str, empty_folder: Path) -> Verdict:
    options = leakcheck.Options(isolated=True, cache=False)
    findings = leakcheck.check_source(source, empty_folder / "program.py", options).findings
    reported = frozenset((each.location.line, each.code) for each in findings)
    return Verdict(source, *observe(source, reported), reported)


def observe(source, reported=frozenset()):
    """A filter that is made of several statistics is one leak. It stands on any one of their lines."""
    run = Recorder().run(source)
    assert run.evaluations, "the program scored no model"
    ledger, leaks, allowed = run.ledger, set(), set()
    held_out = [each for each in run.evaluations if not _scores_training_rows(ledger, each)]
    tested = {each.fit.model for each in held_out}
    leaks |= {(each.line, "LC203") for each in run.evaluations if each.fit.model not in tested}
    for evaluation in held_out:
        is_trained_on = ledger.are_related(evaluation.fit.rows, evaluation.rows)
        if is_trained_on:
            leaks.add((evaluation.fit.line, "LC202"))
        for places in _leaky_steps(run, evaluation):
            (allowed if is_trained_on else leaks).add(min(places & reported or places))
    return frozenset(leaks), frozenset(allowed - leaks)


def _scores_training_rows(ledger, evaluation):
    """All of them and no others. A sampler in the model's pipeline may have copied some on the way to the fit."""
    fitted = evaluation.fit.rows
    return evaluation.rows in (fitted, {ledger.parents[row] for row in fitted})


def _leaky_steps(run, evaluation):
    """For each flaw, the lines and rules by which it may be named."""
    ledger, fit = run.ledger, evaluation.fit
    has_twins = ledger.with_ancestors(fit.rows) & ledger.with_ancestors(evaluation.rows)
    for step in fit.steps | evaluation.steps:
        if any(_uses_labels(run, peer) and ledger.are_related(peer.rows, evaluation.rows) for peer in step.peers):
            yield {(peer.line, "LC101") for peer in step.peers}
        elif step.rule == "LC201":
            if has_twins:
                yield {(step.line, step.rule)}
        elif ledger.are_related(step.rows, evaluation.rows):
            is_refit = step.rule in ("LC103", "LC104") and not ledger.are_related(step.rows, fit.rows)
            yield {(step.line, "LC105" if is_refit else step.rule)}


def _uses_labels(run, step):
    """A summary of one class's rows does, however they were picked."""
    labels = [run.classes[row] for row in step.rows if row in run.classes]
    return step.rule == "LC101" or (len(labels) > 1 and len(set(labels)) == 1)


def judge_fix(source: str, empty_folder: Path) -> tuple[Verdict | None, int, int]:
    """The verdict on the fixed program, if it changed, and how many findings were fixed and refused."""
    run = Run.of_buffer(source, empty_folder / "program.py", leakcheck.Options(isolated=True, cache=False, jobs=0))
    findings = [each for each in run.check().findings if each.code in FIXABLE_RULES]
    fixes = run.fixes(findings)
    fixed = len(fixes[0].findings) if fixes else 0
    return judge(fixes[0].texts[0], empty_folder) if fixes else None, fixed, len(findings) - fixed
