import gzip
import os
from pathlib import Path

import pytest

from msbnlang import InputError
from msbnlang.files import read_source, write_atomically
from msbnlang.limits import Limit

SMALL = Limit(1000, "bytes in a test")


def test_the_limit_holds_after_unpacking(write):
    packed = write("large.bif.gz", gzip.compress(b" " * 100_000))
    assert packed.stat().st_size < SMALL.most
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read_source(packed, SMALL)


@pytest.mark.parametrize(
    "content", [b"plain", gzip.compress(b"text" * 50)[:-9]], ids=["plain", "cut"]
)
def test_a_damaged_archive_is_refused(write, content):
    with pytest.raises(InputError, match="cannot read"):
        read_source(write("a.gz", content), SMALL)


def test_text_is_the_same_from_any_system(write):
    assert read_source(write("a", b"\xef\xbb\xbfa\r\nb\rc\n"), SMALL).text == "a\nb\nc\n"


def test_other_encodings_are_refused_at_their_line(write):
    with pytest.raises(InputError, match="a:3: error: this file is not UTF-8"):
        read_source(write("a", b"\xef\xbb\xbf\n\n\xb0C"), SMALL)


def test_no_file_is_replaced_if_one_cannot_be(write, tmp_path):
    earlier = write("a", "earlier")
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="cannot write"):
        write_atomically({earlier: "new", tmp_path / "b": "new"})
    assert earlier.read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_no_file_is_replaced_if_another_program_holds_one(write, tmp_path, monkeypatch):
    def replace_as_windows_does(source, target):
        if target.name == "b":
            raise PermissionError(13, "Access is denied")
        os.replace(source, target)  # noqa: PTH105

    earlier = [write("a", "earlier"), write("b", "earlier")]
    monkeypatch.setattr(Path, "replace", replace_as_windows_does)
    with pytest.raises(InputError, match="b`: it is open in another program"):
        write_atomically(dict.fromkeys(earlier, "new"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier", "earlier"]


def test_a_stream_is_written_whole_or_not_at_all(tmp_path):
    def failing():
        yield b"half"
        raise InputError

    write_atomically({tmp_path / "a.gz": iter([b"one ", b"two"])})
    with pytest.raises(InputError):
        write_atomically({tmp_path / "a.gz": failing()})
    assert [gzip.decompress(path.read_bytes()) for path in tmp_path.iterdir()] == [b"one two"]


def test_a_replaced_file_keeps_its_permissions(write):
    private = write("a", "earlier")
    private.chmod(0o600)
    write_atomically({private: "new"})
    assert (private.read_text(), private.stat().st_mode & 0o777) == ("new", 0o600)
