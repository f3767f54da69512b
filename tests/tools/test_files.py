import os

import pytest

from duract import Runs
from duract.errors import UsageError
from duract.tools import files
from duract.tools.action import CallContext


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "root").mkdir()
    return root


def test_what_is_written_can_be_listed_and_read_in_parts(root):
    ls, read, write = tools = files(root)
    assert [tool.policy.approve for tool in tools] == [False, False, True]
    assert ls() == "The folder is empty."
    write("notes/今天.txt", "a" * 4000 + "end")
    assert (ls(), ls("notes")) == ("notes/", "notes/今天.txt")
    context = CallContext()
    assert read("notes/今天.txt", context=context).endswith("read on with start=4000]")
    assert read("notes/今天.txt", 4000, context=context) == "end"
    assert context.sources[0]["location"] == str(root / "notes/今天.txt")


def test_nothing_outside_the_folder_or_of_duracts_own_is_in_reach(root, tmp_path, monkeypatch):
    monkeypatch.setenv("DURACT_DB", str(root / "my.db"))
    (root / ".duract").mkdir()
    (tmp_path / "root2").mkdir()
    guarded = [tmp_path / "x", tmp_path / "root2/x", root / ".duract/runs.db", root / "my.db-wal"]
    guarded += [root / "named.db", root / "named.db-runners"]
    _in_use = Runs(root / "named.db")
    for path in guarded:
        path.write_text("private")
    links = {"out": tmp_path, "file": guarded[0], "dangling": tmp_path / "new", "in": ".duract"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    ls, read, write = files(root)
    assert ls() == "The folder is empty."

    (root / "loop").symlink_to("loop")
    tricks = ["../x", "a/../../x", "out/x", "in/runs.db", "a/.DURACT/x", "loop/../file", "a\0"]
    for path in [*map(str, guarded), *links, *tricks]:
        for attempt in (ls, lambda p: read(p, context=CallContext()), lambda p: write(p, "x")):
            with pytest.raises(UsageError, match="out of reach"):
                attempt(path)
    assert {path.read_text() for path in guarded} == {"private"}


def test_a_write_keeps_the_mode_and_a_failed_one_keeps_the_file(root, monkeypatch):
    _, _, write = files(root)
    (path := root / "run.sh").touch(0o700)
    write("run.sh", "first")
    assert path.stat().st_mode & 0o777 == 0o700

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UsageError, match="No space"):
        write("run.sh", "second")
    assert [(p.name, p.read_text()) for p in root.iterdir()] == [("run.sh", "first")]


def test_limits_and_mistakes_are_stated(root):
    ls, read, write = files(root)
    (root / "big").write_bytes(b"x" * (2**20 + 1))
    os.mkfifo(root / "pipe")
    for path, message in [("big", "1 MB"), ("pipe", "not a file"), ("gone", "No such file")]:
        with pytest.raises(UsageError, match=message):
            read(path, context=CallContext())
    for path, content, message in [("a", "x" * (2**20 + 1), "1 MB"), (".", "", "not a file")]:
        with pytest.raises(UsageError, match=message):
            write(path, content)
    for number in range(500):
        (root / str(number)).touch()
    assert ls().endswith("... and 2 more")
    with pytest.raises(UsageError, match="no folder"):
        files(root / "big")
