"""A model is taken from the one script that saves such a model, also where no name links the two."""

import textwrap

import pytest

NET = "import torch\nclass Net(torch.nn.Module):\n    pass\nclass Other(torch.nn.Module):\n    pass\n"
START = """\
import argparse, os, torch
from net import Net, Other
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, random_split
from torchvision.datasets import ImageFolder
parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--weights")
args = parser.parse_args()
net = Net()
"""
PARTS = 'train, test = ImageFolder("birds/train"), ImageFolder("birds/test")\n'
SPLIT = 'train, test = random_split(ImageFolder("birds"), [0.8, 0.2])\n'
TRAIN = """\
optimiser = torch.optim.Adam(net.parameters())
for epoch in range(args.seed):
    for images, labels in DataLoader(train):
        cross_entropy(net(images), labels).backward()
        optimiser.step()
    torch.save({"net": net.state_dict(), "epoch": epoch}, f"runs/epoch_{epoch}.pt")
"""
TEST = "print([cross_entropy(net(images), labels) for images, labels in DataLoader(test)])\n"


def restore(path="args.weights"):
    return f'net.load_state_dict(torch.load({path})["net"])\n'


@pytest.fixture
def check(user_project):
    def messages(net=NET, **scripts):
        user_project.write({"net.py": net} | {f"{name}.py": START + text for name, text in scripts.items()})
        result = user_project.check(extend_select=["LC003"])
        assert result.summary.evaluations
        return [f"{each.code} {each.message}" for each in result.findings]

    return messages


@pytest.mark.parametrize("path", ["args.weights", '"runs/epoch_9.pt"', 'f"runs/{args.weights}.pt"'])
def test_weights_come_from_the_only_script_that_trains_that_class(check, path):
    other = PARTS + "net = Other()\n" + TRAIN.replace("runs/epoch", "runs/other")
    assert check(fit=PARTS + TRAIN, other=other, score=PARTS + restore(path) + TEST) == []


@pytest.mark.parametrize("path", ['"published.pt"', 'f"{args.weights}.pkl"'])
def test_a_name_that_does_not_fit_is_a_loss_that_names_the_script(check, path):
    [message] = check(fit=PARTS + TRAIN, score=PARTS + restore(path) + TEST)
    assert "may be one that `fit.py` saves" in message


def test_two_scripts_that_train_the_class_are_a_loss(check):
    [message] = check(a=PARTS + TRAIN, b=PARTS + TRAIN, score=PARTS + restore() + TEST)
    assert "`a.py` or `b.py` saves" in message


@pytest.mark.parametrize("load", ["net = Other()\n" + restore(), "net.load_state_dict(torch.hub.load_url('u'))\n"])
def test_weights_of_another_class_or_from_a_download_are_a_loss(check, load):
    [message] = check(fit=PARTS + TRAIN, score=PARTS + load + TEST)
    assert "no program is seen to train" in message


def test_a_script_that_trains_further_down_is_named_too(check):
    arms = [textwrap.indent(each, "    ") for each in (restore() + TEST, TRAIN)]
    [message] = check(main=PARTS + "if args.weights:\n{}else:\n{}".format(*arms))
    assert "`main.py` saves" in message


@pytest.mark.parametrize(("seed", "codes"), [("", ["LC202"]), ("torch.manual_seed(args.seed)\n", [])])
def test_a_split_that_is_drawn_again_needs_the_same_seed(check, seed, codes):
    found = check(fit=seed + SPLIT + TRAIN, score=seed + SPLIT + restore() + TEST)
    assert [each[:5] for each in found] == codes


def test_a_whole_network_is_followed(check):
    fit = PARTS + TRAIN + 'torch.save(net, "runs/net.pth")\n'
    assert (
        check(fit=fit, score=PARTS + "net = torch.load(args.weights)\nnet.eval()\nwith torch.no_grad():\n    " + TEST)
        == []
    )


def test_checkpoints_are_found_by_listing_their_folder(check):
    load = 'net = Other()\nfor name in os.listdir("runs"):\n    ' + restore('os.path.join("runs", name)')
    assert check(main=PARTS + TRAIN + load + TEST) == []


@pytest.mark.parametrize(
    ("callback", "load"),
    [
        ("", "Trainer().test(Net.load_from_checkpoint(args.weights), DataLoader(test))"),
        ("", "Trainer().test(net, DataLoader(test), ckpt_path=args.weights)"),
        (
            'ModelCheckpoint("kept", "best", monitor="val_loss")',
            'Trainer().test(Net.load_from_checkpoint("kept/best.ckpt"), DataLoader(test))',
        ),
    ],
)
def test_lightning_checkpoints_are_followed(check, callback, load):
    start = PARTS + "from lightning import Trainer\nfrom lightning.pytorch.callbacks import ModelCheckpoint\n"
    fit = f'Trainer(callbacks=[{callback}]).fit(net, DataLoader(train), DataLoader(ImageFolder("birds/val")))'
    net = "import lightning\nclass Net(lightning.LightningModule):\n    pass\nOther = Net\n"
    assert check(net, fit=start + fit, score=start + load) == []
