"""A fixed file is the same file to everything but its readers."""

import os
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's owners, attributes and limits")


@pytest.fixture
def script(user_project, programs):
    user_project.write({"a.py": programs.error})
    return user_project.root / "a.py"


@pytest.fixture(params=["one name", "hard link"])
def names(request, script):
    if request.param == "hard link":
        os.link(script, script.with_name("other.txt"))
    return sorted(script.parent.iterdir())


def fix(user_project, names):
    assert user_project.run("check", "--fix", "a.py").returncode == 0
    assert sorted(user_project.root.iterdir()) == names
    assert all("make_pipeline" in name.read_text() for name in names)


def test_links_and_mode_stay_and_the_time_moves_on(user_project, script, names):
    script.chmod(0o640)
    os.utime(script, (1, 1))
    fix(user_project, names)
    status = script.stat()
    assert (status.st_nlink, status.st_mode & 0o777) == (len(names), 0o640) and status.st_mtime > 1


def test_extended_attributes_stay(user_project, script, names):
    try:
        os.setxattr(script, "user.origin", b"lab")
    except OSError:
        pytest.skip("the file system has no extended attributes")
    fix(user_project, names)
    assert os.getxattr(script, "user.origin") == b"lab"


def test_the_owner_stays(user_project, script, names):
    try:
        os.chown(script, 1234, 5678)
    except OSError:
        pytest.skip("only root can give a file away")
    fix(user_project, names)
    assert (script.stat().st_uid, script.stat().st_gid) == (1234, 5678)


def test_a_write_that_runs_out_of_room_leaves_the_file_whole(user_project, programs, script, names):
    import resource

    room = len(programs.error) + 1
    result = user_project.run(
        *("check", "--fix", "--no-cache", "a.py"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert result.returncode == 2 and "a.py was not fixed: it cannot be written" in result.stderr
    assert sorted(user_project.root.iterdir()) == names and script.read_text() == programs.error
