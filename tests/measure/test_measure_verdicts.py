"""What is said of a score on shuffled labels, and which number is taken for the score."""

import importlib.util
import subprocess
import sys

import pytest
from test_measure_scores import IMPORTS, by_mark

NOISE = "X = np.random.default_rng(0).normal(size=(50, 2000))\ny = np.repeat([0, 1], 25)\n"
SELECTION = "SelectKBest(k=20).fit_transform(X, y)"


def verdicts(measurer, program, *options):
    found = by_mark(program, measurer.scores({"train.py": program}, "--all-scores", *options))
    return {mark: [score["shuffle_verdict"] for score in scores] for mark, scores in found.items()}


def test_honest_scores_that_beat_chance_are_not_accused(measurer):
    program = (
        IMPORTS
        + """\
rng = np.random.default_rng(0)
y = np.repeat([0, 1], 30)
rows = []
for label in y:
    rows.append(rng.normal(3.0 if label else 0.0, 1, 5))
X = StandardScaler().fit_transform(np.array(rows))
print(cross_val_score(GaussianNB(), X, y, cv=2).mean())  # simulated
noise = rng.normal(size=(40, 5))
t = np.repeat([0, 1], 20)
A, B, a, b = train_test_split(noise, t, test_size=0.5, stratify=t)
search = GridSearchCV(DecisionTreeClassifier(max_features=1), {"random_state": range(20)}, cv=2).fit(A, a)
print(search.best_score_)  # inner
print(search.score(A, a))  # training
print(search.score(B, b))  # test
"""
    )
    assert verdicts(measurer, program, "--repeats", 6) == {
        "simulated": ["unexplained"],
        "inner": ["inner_score"],
        "training": ["training_score"],
        "test": ["not_above_chance"],
    }


def test_a_leak_is_blamed_for_the_final_score_and_not_for_an_inner_one(measurer):
    program = (
        IMPORTS
        + NOISE
        + f"""\
top = {SELECTION}
A, B, a, b = train_test_split(top, y, test_size=0.5, stratify=y)
search = GridSearchCV(GaussianNB(), {{"var_smoothing": [1e-9, 1]}}, cv=2).fit(A, a)
print(search.best_score_)  # inner
print(search.score(B, b))  # test
print(cross_val_score(GridSearchCV(GaussianNB(), {{"var_smoothing": [1e-9]}}, cv=2), top, y, cv=2))  # nested
"""
    )
    expected = {"inner": ["inner_score"], "test": ["above_chance"], "nested": ["above_chance"]}
    assert verdicts(measurer, program, "--repeats", 6) == expected


@pytest.mark.parametrize(("repeats", "is_accused"), [(4, False), (5, True)])
def test_the_accusation_takes_five_repeats(measurer, repeats, is_accused):
    program = IMPORTS + NOISE + f"print(cross_val_score(GaussianNB(), {SELECTION}, y, cv=2))\n"
    said = measurer.run({"train.py": program}, "--repeats", repeats).stdout
    assert ("the labels leak" in said, "too few repeats" in said) == (is_accused, not is_accused)


def test_a_step_whose_result_was_loaded_clears_nothing(measurer):
    program = (
        IMPORTS
        + "import joblib, os, pathlib, pickle\n"
        + NOISE
        + f"""\
pd.read_csv("other.csv")
if os.path.exists("branch.npy"):
    one = np.load("branch.npy")
else:
    one = {SELECTION}
    np.save("branch.npy", one)
print(cross_val_score(GaussianNB(), one, y, cv=2))  # branch.npy
def select():
    return {SELECTION}
try:
    two = joblib.load("handler.pkl")
except FileNotFoundError:
    two = select()
    joblib.dump(two, "handler.pkl")
print(cross_val_score(GaussianNB(), two, y, cv=2))  # handler.pkl
if not pathlib.Path("afterwards.npy").is_file():
    np.save("afterwards.npy", {SELECTION})
print(cross_val_score(GaussianNB(), np.load("afterwards.npy"), y, cv=2))  # afterwards.npy
def selected():
    if os.path.isfile("returned.npy"):
        return np.load("returned.npy")
    top = {SELECTION}
    np.save("returned.npy", top)
    return top
print(cross_val_score(GaussianNB(), selected(), y, cv=2))  # returned.npy
A, B, a, b = train_test_split({SELECTION}, y, random_state=0)
if os.path.exists("model.pkl"):
    model = joblib.load("model.pkl")
else:
    model = GaussianNB().fit(A, a)
    joblib.dump(model, "model.pkl")
print(model.score(B, b))  # model.pkl
"""
    )
    measurer.project.write({"train.py": program, "other.csv": "a\n1\n"})
    fresh = measurer.scores({"train.py": program}, "--repeats", 1)
    assert len(fresh) == 5 and all(score["shuffled_labels"] and "did not run" not in str(score) for score in fresh)
    subprocess.run([sys.executable, "train.py"], check=True, capture_output=True)
    found = by_mark(program, measurer.scores({"train.py": program}, "--repeats", 5))
    assert len(found) == 5
    for file, [score] in found.items():
        assert f"did not run, because {file} was loaded" in score["notes"][0]
        assert (score["shuffle_verdict"], score["shuffled_labels"], score["fixed"]) == ("untested", None, None)


def own_and_printed(measurer, program):
    scores = measurer.scores({"train.py": program}, "--all-scores", "--repeats", 1)
    printed = subprocess.run([sys.executable, "train.py"], capture_output=True, check=True).stdout.split()
    assert [score["own"]["as_written"] for score in scores] == pytest.approx(list(map(float, printed)))
    return scores


def test_hits_that_are_counted_by_hand_give_the_printed_accuracy(measurer):
    program = (
        IMPORTS
        + """\
X, y = load_breast_cancer(return_X_y=True)
A, B, a, b = train_test_split(X, y, random_state=0)
model = GaussianNB().fit(A, a)
p, n = model.predict(B), len(b)
print(sum(i == j for i, j in zip(p, b)) / n)
print(np.count_nonzero(np.equal(p, b[n - 143 :])) / n)
right = 0
for i in range(len(b)):
    if p[i] == b[i]:
        right += 1
print(right / n)
right = 0
for i in range(0, len(B), 50):
    right = right + (model.predict(B[i : i + 50]) == b[i : i + 50]).sum()
print(right / n)
right = 0
for k in range(3):
    right += np.sum(model.predict(B[k * 50 : (k + 1) * 50]) == b[k * 50 : (k + 1) * 50])
print(right / n)
right = 0
for train, test in KFold(7).split(X):
    right += (GaussianNB().fit(X[train], y[train]).predict(X[test]) == y[test]).sum()
print(right / len(y))
print(np.sum(p != b) / n)
hits = p == b
print(hits.sum() / n)
print(((p == b) & (b == 1)).sum())
squares = 0
for i in range(0, len(B), 50):
    squares += ((model.predict(B[i : i + 50]) - b[i : i + 50]) ** 2).sum()
print(squares)
"""
    )
    scores = own_and_printed(measurer, program)
    assert [score["metric"] for score in scores[:7]] == ["accuracy"] * 6 + ["error_rate"]
    assert all(0.3 < score["chance"]["mean"] < 0.7 for score in scores[:6])


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
def test_a_networks_batches_and_epochs_give_the_printed_accuracy(measurer):
    program = """\
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset, random_split
torch.manual_seed(0)
X = torch.randn(300, 5)
y = (X[:, 0] + torch.randn(300) > 0).long()
train, test = random_split(TensorDataset(X, y), [150, 150])
def accuracy(net):
    correct = 0
    for rows, labels in DataLoader(test, 64, num_workers=1):
        correct += net(rows).argmax(1).eq(labels).sum().item()
    return correct / len(test)
def trained(net, optimiser):
    for rows, labels in DataLoader(train, 32, shuffle=True):
        optimiser.zero_grad()
        nn.functional.cross_entropy(net(rows), labels).backward()
        optimiser.step()
first, best = nn.Linear(5, 2), 0
optimiser = torch.optim.SGD(first.parameters(), 3)
for epoch in range(6):
    trained(first, optimiser)
    score = accuracy(first)
    if score > best:
        best = score
        torch.save(first.state_dict(), "best.pt")
print(best)
second = nn.Linear(5, 2)
optimiser = torch.optim.SGD(second.parameters(), 0.05)
for epoch in range(5):
    trained(second, optimiser)
    last = accuracy(second)
print(last)
"""
    scores = own_and_printed(measurer, program)
    assert [score["part"].partition(",")[0] for score in scores] == ["best of 6 epochs", "last of 5 epochs"]
