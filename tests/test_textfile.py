import pytest

from duract.errors import UsageError
from duract.textfile import read_text

CHINESE = [
    "你好",
    "臺灣的首都",
    "Python是一种语言",
    "期限：",
    "无法继续账号创建。您的会话大概已超时。",
    "question,answer\nWhat is the capital of China?,北京\n",
    '{"title": "长城", "text": "长城很长。"}',
]
WESTERN = [
    "café",
    "£10",
    "Ångström",
    "25°C",
    "ação",
    "Straße",
    "It’s “fine” – really…",
    "Sinn Féin",
]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]


@pytest.mark.parametrize("encoding", [*UNICODE, "gbk", "cp1252"])
def test_short_files_are_read_as_they_were_written(tmp_path, encoding):
    path = tmp_path / "file.txt"
    for text in {"gbk": CHINESE, "cp1252": WESTERN}.get(encoding, [*CHINESE, *WESTERN, "", "BMW"]):
        path.write_bytes(text.encode(encoding))
        assert read_text(path) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["\ufeff", ""])
def test_utf16_is_read_in_either_byte_order(tmp_path, encoding, mark):
    (path := tmp_path / "file.txt").write_bytes(f"{mark}name,city\r\nZoë,北京\r".encode(encoding))
    assert read_text(path) == "name,city\nZoë,北京\n"


def test_the_only_chinese_may_come_late_in_a_long_file(tmp_path):
    text = "A plain line of English.\n" * 20_000 + "北京\n"
    (path := tmp_path / "file.txt").write_bytes(text.encode("gbk"))
    assert read_text(path) == text


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(range(256)), b"\0" * 64])
def test_a_binary_file_is_refused_by_name(tmp_path, data):
    (path := tmp_path / "logo.txt").write_bytes(data)
    with pytest.raises(UsageError, match=r"logo\.txt is not text"):
        read_text(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"gone\.txt: No such file"):
        read_text(tmp_path / "gone.txt")
