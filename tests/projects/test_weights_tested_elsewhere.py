"""One script keeps the best epoch, and another is told on its command line which weights to test."""

import pytest

import leakcheck

SHARED = """\
import sys, torch
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder

net = torch.nn.Linear(64, 5)
"""
TRAIN = """\
optimiser, best = torch.optim.Adam(net.parameters()), 9
for epoch in range(30):
    for images, labels in DataLoader(ImageFolder("birds/train")):
        cross_entropy(net(images), labels).backward()
        optimiser.step()
    loss = sum(cross_entropy(net(images), labels) for images, labels in DataLoader(ImageFolder("birds/PART")))
    if loss < best:
        best = loss
        torch.save(net.state_dict(), f"epoch_{epoch}.pt")
print(best)
"""
RESTORE = "net.load_state_dict(torch.load(sys.argv[1]))\n"
TEST = 'print([cross_entropy(net(images), labels) for images, labels in DataLoader(ImageFolder("birds/test"))])\n'


@pytest.mark.parametrize(
    ("watched", "other", "code"),
    [
        ("val", RESTORE + TEST, ""),
        ("val", RESTORE.replace("sys.argv[1]", "'published.pt'") + TEST, "LC003"),
        ("test", RESTORE + TEST, "LC303"),
        ("val", RESTORE, "LC303"),
        ("val", RESTORE + TEST + TRAIN.replace("PART", "dev"), "LC303"),
    ],
)
def test_only_a_choice_by_validation_rows_may_be_confirmed_there(user_project, watched, other, code):
    user_project.write({"fit.py": SHARED + TRAIN.replace("PART", watched), "other.py": SHARED + other})
    result = leakcheck.check_paths(["fit.py"], leakcheck.Options(extend_select=("LC003",)))
    assert [finding.code for finding in result.findings] == code.split()


def test_a_script_that_only_loads_weights_and_counts_hits_is_not_passed_over(user_project):
    hits = 'print([(net(x).argmax(1) == y).sum() for x, y in DataLoader(ImageFolder("birds/test"))])\n'
    user_project.write(
        {"other.py": SHARED.replace("from torch.nn.functional import cross_entropy\n", "") + RESTORE + hits}
    )
    result = leakcheck.check_paths(["other.py"], leakcheck.Options(extend_select=("LC003",)))
    assert [finding.code for finding in result.findings] == ["LC003"]
