from pathlib import Path

import pytest

from leakcheck.sources import comments, document_from_cells, document_from_text


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("# one\na = '# no'  # two\n\n  # three", [(1, 1, "# one"), (2, 13, "# two"), (4, 3, "# three")]),
        ("'''\n# no\n''' # yes", [(3, 5, "# yes")]),
        ("f(a,  # it's\n  b)  # 'b'", [(1, 7, "# it's"), (2, 7, "# 'b'")]),
        ("f'{a:#x} {b['#']}' # yes", [(1, 20, "# yes")]),
        ("é = '😀' # yes", [(1, 9, "# yes")]),
        ("!echo ''' # no\n# yes", [(2, 1, "# yes")]),
        ("%time f()  # yes", [(1, 12, "# yes")]),
        ("a = %time f()  # yes", [(1, 16, "# yes")]),
        ("%%time\nf()  # yes", [(2, 6, "# yes")]),
        ("%%bash\n# no", []),
        (">>> f()  # yes", [(1, 10, "# yes")]),
        ("print 'broken' (  # yes", [(1, 19, "# yes")]),
        ("get_ipython().run_cell_magic('time', '', 'a # in\\nb') # out", [(1, 45, "# in"), (1, 55, "# out")]),
    ],
)
def test_only_real_comments_are_listed(cell, expected):
    found = comments(document_from_cells(Path("a.ipynb"), [None, cell]))
    assert [(comment.location.line, comment.location.column, comment.text) for comment in found] == expected
    assert all(comment.location.cell == 2 for comment in found)


def test_comments_can_be_narrowed_by_their_text():
    document = document_from_text(Path("a.py"), "# %%\n%%bash\n# x: no\n# %%\n# other\na  # x: yes\n")
    (found,) = comments(document, "x:")
    assert (found.text, found.location.cell, found.location.file_line) == ("# x: yes", None, 6)
