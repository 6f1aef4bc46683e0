import leakcheck

ENDING = """\
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

X, y = load_iris(return_X_y=True)
visit_0(X)
print(cross_val_score(SVC(), scale(X), y))
"""


def test_a_long_cycle_of_calls_is_recursion_too(user_project):
    cycle = "".join(f"def visit_{n}(rows):\n    return visit_{(n + 1) % 30}(rows)\n" for n in range(30))
    user_project.write({"study.py": cycle + ENDING})
    assert [finding.code for finding in leakcheck.check_paths(["study.py"]).findings] == ["LC103"]
