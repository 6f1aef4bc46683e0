import hashlib

import pytest

from leakcheck.report.fingerprints import fingerprints

CALL = "fill(df['age'],u'a#b',.5,1E3)"


@pytest.fixture
def digests(tmp_path):
    return lambda *findings: fingerprints(findings, tmp_path)


def test_the_stored_format_does_not_change(digests, locate, finding_at):
    hashed = "\0".join(["LC103", "src/train.py", "filldf[age]a#b0.51000.0", "1"])
    finding = finding_at(locate(f"X = {CALL}", CALL, name="src/train.py"))
    assert digests(finding) == [hashlib.sha256(hashed.encode()).hexdigest()[:32]]


@pytest.mark.parametrize(
    "reformatted",
    [
        'fill(df["age"], "a#b", 0.5, 1e3)',
        'fill(\n    df["age"],  # it\'s in years\n    "a#b",\n    0.5,\n    1e3,\n)',
        'fill((df["age"]), \\\n  "a" "#b", 0.5, 1e3)',
    ],
)
def test_reformatting_keeps_the_fingerprint(digests, locate, finding_at, reformatted):
    after = locate(f"if ready:\n    X = {reformatted}  # why", reformatted, line=30)
    assert digests(finding_at(after)) == digests(finding_at(locate(f"X={CALL}", CALL)))


def test_wording_and_severity_do_not_count(digests, locate, finding_at):
    assert digests(finding_at(locate(CALL))) == digests(finding_at(locate(CALL), "reworded", severity="error"))


def test_reordered_cells_keep_their_fingerprints(digests, locate, finding_at):
    def in_cells(first, second):
        return digests(finding_at(locate("scale(X)", cell=first)), finding_at(locate("scale(Z)", cell=second)))

    assert in_cells(1, 2) == in_cells(7, 3)


def test_rule_file_and_code_all_count(digests, locate, finding_at):
    variants = [
        finding_at(locate(CALL)),
        finding_at(locate(CALL), code="LC104"),
        finding_at(locate(CALL, name="other.py")),
        finding_at(locate(CALL.replace("age", "fare"))),
        finding_at(locate(CALL.replace("#b", "#c"))),
    ]
    assert len({digests(finding)[0] for finding in variants}) == len(variants)


def test_a_second_copy_is_new_whatever_the_order_given(digests, locate, finding_at):
    original, copy = finding_at(locate(CALL, line=3)), finding_at(locate(CALL, line=9))
    new, old = digests(copy, original)
    assert [old] == digests(original)
    assert new != old
