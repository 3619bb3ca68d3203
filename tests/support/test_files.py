import os
import stat
import subprocess
import sys
import threading

import pytest

from scenetree._support import files, walking
from scenetree._support.files import make_folder, write_atomically

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode) & 0o777


@pytest.fixture
def usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


@posix
@pytest.mark.parametrize(
    ("folder", "subfolder", "file"),
    [(0o755, 0o755, 0o644), (0o2775, 0o775, 0o664), (0o777, 0o777, 0o666), (0o1777, 0o755, 0o644)],
)
def test_what_is_made_follows_its_folder(tmp_path, usual_umask, folder, subfolder, file):
    tmp_path.chmod(folder)
    deep = make_folder(tmp_path / "a" / "b")
    write_atomically(deep / "c", b"")
    with files.folder_lock(tmp_path):
        pass
    assert mode(deep) == mode(tmp_path / ".scenetree") == subfolder
    assert mode(deep / "c") == mode(tmp_path / ".scenetree" / "lock") == file


@posix
def test_a_file_is_no_more_open_than_its_source_or_what_it_replaces(tmp_path, usual_umask):
    tmp_path.chmod(0o2775)
    (tmp_path / "private").touch(0o600)
    write_atomically(tmp_path / "copy", b"", like=tmp_path / "private")
    write_atomically(tmp_path / "private", b"new")
    assert mode(tmp_path / "copy") == mode(tmp_path / "private") == 0o600


@posix
def test_the_hidden_folder_opens_up_once_its_folder_is_shared(tmp_path, usual_umask):
    deep = files.hidden_folder(tmp_path, "versions", "a.jpg")
    with files.folder_lock(tmp_path):
        tmp_path.chmod(0o2775)
    hidden = files.hidden_folder(tmp_path)
    assert (mode(hidden), mode(deep), mode(hidden / "lock")) == (0o775, 0o775, 0o664)


def test_an_exclusive_write_replaces_nothing(tmp_path):
    write_atomically(tmp_path / "a", b"first", exclusive=True)
    with pytest.raises(FileExistsError):
        write_atomically(tmp_path / "a", b"second", exclusive=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]


def test_a_folder_lock_keeps_other_threads_out(tmp_path):
    refusals = []

    def knock():
        with pytest.raises(TimeoutError) as refusal, files.folder_lock(tmp_path, seconds=0):
            pass
        refusals.append(refusal)

    with files.folder_lock(tmp_path):
        (thread := threading.Thread(target=knock)).start()
        thread.join()
    assert len(refusals) == 1


def test_long_names_fit_and_stay_apart():
    names = {files.fitting_name("é" * 125 + end, ".scenetree.json") for end in "ab"}
    assert len(names) == 2
    assert all(len(name.encode()) <= 255 for name in names)


@posix
def test_linked_folders_are_walked_once(tmp_path):
    for name in ("root/in/a", "root/.hidden/b", "root/__MACOSX/c", "outside/d", "beside/e"):
        make_folder((tmp_path / name).parent).joinpath(name[-1]).touch()
    links = {
        "again": "root/in",
        "up": ".",
        "far": "outside",
        "far2": "outside",
        "loop": "root/loop",
    }
    for name, target in links.items():
        (tmp_path / "root" / name).symlink_to(tmp_path / target)
    assert sorted(name for name, _ in walking.walk_files(tmp_path / "root")) == [
        "far/d",
        "in/a",
        "loop",
    ]


def test_a_listing_is_current_until_a_name_changes(tmp_path):
    make_folder(tmp_path / "deep")
    for folder in (tmp_path, tmp_path / "deep"):
        os.utime(folder, (1, 1))
    listing = walking.Listing(tmp_path)
    assert listing.is_current()
    write_atomically(tmp_path / "deep" / "new", b"")
    assert not listing.is_current()


def test_only_a_dead_writers_temporary_file_is_swept(tmp_path, monkeypatch):
    code = "import os, sys, pathlib; from scenetree._support.files import write_atomically; "
    code += "os.fsync = os._exit; write_atomically(pathlib.Path(sys.argv[1]), b'half')"
    subprocess.run([sys.executable, "-c", code, tmp_path / "a"])
    assert len(list(tmp_path.iterdir())) == 1
    monkeypatch.setattr(os, "fsync", lambda _: files.sweep_temporaries(tmp_path))
    write_atomically(tmp_path / "b", b"whole")
    assert [path.name for path in tmp_path.iterdir()] == ["b"]
