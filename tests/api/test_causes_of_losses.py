"""LC003 stands where the trail ends, and says what is true."""

import pytest

START = "from sklearn.linear_model import Ridge\nfrom sklearn.model_selection import cross_val_score\n"
JUDGE = START + "def judge(X, y):\n    print(cross_val_score(Ridge(), X, y))\n"
STUDY = (
    START
    + """\
class Study:
    def __init__(self, X):
        self.X = X
    def judge(self, y):
        print(cross_val_score(Ridge(), self.X, y))
    def run(self, y):
        self.judge(y)
"""
)
NETWORK = """\
import torch, pandas as pd
net, rows = torch.nn.Linear(3, 1), pd.read_csv("rows.csv")
"""


@pytest.fixture
def losses(user_project):
    def check(files):
        user_project.write(files)
        findings = (each for each in user_project.check(select=["LC003"]).findings if each.code == "LC003")
        return [(each.location.path.name, each.location.line, each.message) for each in findings]

    return check


@pytest.mark.parametrize(
    ("caller", "words"),
    [
        ("from scores import judge\nimport other\nother.judge(1)\n", "nothing is seen to call"),
        ("from scores import judge\nimport tasks\ntasks.submit(judge)\n", "`judge` is used in `main.py`, but no call"),
        ("import scores\nscores.judge(X, y\n", "`judge` is used in `main.py`, which was not analysed in full"),
    ],
)
def test_a_caller_that_was_not_followed_is_named(losses, caller, words):
    [(name, line, message)] = losses({"scores.py": JUDGE, "main.py": caller})
    assert (name, line, words in message) == ("scores.py", 3, True)


def test_a_loss_stands_on_the_method_that_nothing_calls(losses):
    [(_, line, message)] = losses({"study.py": STUDY})
    assert (line, "nothing is seen to call" in message) == (8, True)


def test_an_argument_that_a_real_call_hides_is_no_want_of_a_caller(losses):
    [(_, line, message)] = losses({"scores.py": JUDGE + "judge(**eval(input()))\n"})
    assert (line, "only a run would tell" in message) == (5, True)


def test_a_method_is_called_only_on_the_alternatives_that_have_it(losses):
    classes = "class Plain:\n    def tidy(self, X):\n        return X\nclass Idle:\n    pass\n"
    use = 'X = (Plain() if input() else Idle()).tidy(rows[["a"]])\njudge(X, rows["y"])\n'
    assert losses({"main.py": NETWORK + JUDGE + classes + use}) == []


def test_a_member_of_a_module_is_found_through_its_dict(losses):
    use = 'import scores\nscores.__dict__["judge"](rows[["a"]], rows["y"])\n'
    assert losses({"scores.py": JUDGE, "main.py": NETWORK + use}) == []


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("acme.Trainer('settings.yml').train()", "acme.Trainer"),
        ("acme.Runner().train(model=net, rows=rows)", "acme.Runner.train"),
        ("class Mine(acme.BaseTrainer):\n    pass\nMine().train()", "acme.BaseTrainer"),
    ],
)
def test_an_unknown_trainer_is_named(losses, code, name):
    [(_, _, message)] = losses({"main.py": f"{NETWORK}import acme\ntorch.optim.SGD(net.parameters())\n{code}\n"})
    assert f"a model may be trained by `{name}`" in message


def test_a_metric_is_a_loss_only_where_no_evaluation_is_seen(losses, programs):
    code = "import numpy as np\ndef mae(a, b):\n    return abs(a - b).mean()\nprint(mae(np.load('a'), np.load('b')))\n"
    assert [each[:2] for each in losses({"plots.py": code})] == [("plots.py", 4)]
    assert losses({"model.py": programs.clean}) == []


@pytest.mark.parametrize(("suffix", "count"), [("job.sh", 1), ("job.json", 0), ("/meta.yaml", 0)])
def test_too_many_pipeline_files_are_a_loss(losses, programs, suffix, count):
    files = {f"jobs/{number}{suffix}": "" for number in range(301)}
    files["prepare.py"] = 'import pandas as pd, sys\npd.read_csv("raw.csv").to_csv(sys.argv[1])\n'
    found = losses(files | {"model.py": programs.clean})
    assert sum("over 300 pipeline" in message for _, _, message in found) == count


@pytest.mark.parametrize(
    "code",
    [
        "def serve(request):\n    return joblib.load('model.pkl').predict(request)",
        "import acme\nprint(acme.best_run().data.metrics)",
        "import sys\njoblib.dump(joblib.load('theirs.pkl'), sys.argv[1])",
    ],
)
def test_serving_and_registering_a_model_are_no_loss(losses, code):
    train = NETWORK + JUDGE + 'judge(rows[["a"]], rows["y"])\nimport joblib\n'
    train += 'joblib.dump(Ridge().fit(rows[["a"]], rows["y"]), "model.pkl")'
    assert losses({"train.py": train, "service.py": f"import joblib\nif False:\n    joblib.predict()\n{code}\n"}) == []


def test_a_function_that_only_raises_is_not_called_unknown(losses):
    code = 'def tidy(X):\n    raise NotImplementedError\njudge(tidy(rows[["a"]]), rows["y"])\n'
    [(_, _, message)] = losses({"main.py": NETWORK + JUDGE + code})
    assert "`tidy` is seen only to raise" in message


def test_a_score_in_a_lambda_of_another_module_is_not_dropped(losses):
    hits = "def hits(ranked, truth):\n    return list(map(lambda item: item in truth, ranked))\n"
    code = 'from ranking import hits\nwith torch.no_grad():\n    print(hits(net(rows[["a"]]), rows["y"]))\n'
    assert [each[:2] for each in losses({"ranking.py": hits, "main.py": NETWORK + code})] == [("ranking.py", 2)]


def test_a_name_may_come_from_a_star_import_that_was_not_found(losses):
    code = 'from acme.tools import *\njudge(tidy(rows[["a"]]), rows["y"])\n'
    [(_, _, message)] = losses({"main.py": NETWORK + JUDGE + code})
    assert "`tidy`, which may come from `acme.tools`" in message
