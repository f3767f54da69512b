import pytest

from duract import UsageError
from duract.evals import Question, read_questions

CLEAN = [Question("Capital, of Peru?", "Lima"), Question("中国的首都是哪里？", "北京")]
LINES = (
    '{"question": "Capital, of Peru?", "answer": "Lima"}\n'
    '{"question": "中国的首都是哪里？", "answer": "北京"}\n'
)
TABLE = 'question,answer\n"Capital, of Peru?",Lima\n中国的首都是哪里？,北京\n'


@pytest.fixture
def read(tmp_path):
    def read(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_questions(tmp_path / name)

    return read


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("q.jsonl", LINES, "utf-8"),
        ("q.jsonl", "\r\n" + LINES.replace("\n", "\r\n\r\n"), "utf-16"),
        ("q.jsonl", LINES.replace("\n", "\n\ufeff"), "utf-8-sig"),
        ("q.jsonl", LINES.replace("of ", "of\xa0").replace("Lima", r"Lima\u0000"), "utf-8"),
        ("q.txt", LINES.replace("question", "Question"), "gbk"),
        ("q.json", "[\n" + LINES.replace("\n", ",\n", 1) + "]", "utf-8"),
        ("q.csv", TABLE, "utf-8-sig"),
        ("q.csv", "Quiz 1,\n\n" + TABLE + ",\n\nquestion,answer\n", "utf-8"),
        ("q.csv", "sep=;\n问题;答案\nCapital, of Peru?;Lima\n中国的首都是哪里？;北京", "gbk"),
        (
            "q.txt",
            "N\tAnswer \tQuestion\n1\tLima\tCapital, of Peru?\n2\t北京\t中国的首都是哪里？",
            "utf-16",
        ),
    ],
)
def test_files_read_the_same_however_they_were_saved(read, name, text, encoding):
    assert read(name, text, encoding) == CLEAN


def test_answers_may_be_several_or_numbers_or_booleans(read):
    [question] = read("q.jsonl", '{"question": "Q?", "answers": ["x", 1.50, 0, false, null]}')
    assert question.answers == ("x", "1.50", "0", "no")


def test_a_fever_claim_is_asked_with_its_labels(read):
    [question] = read("q.jsonl", '{"id": 1, "label": "REFUTES", "claim": "Lima is in Chile."}')
    assert question.answers == ("REFUTES",)
    assert "NOT ENOUGH INFO" in question.text
    assert question.text.endswith("Lima is in Chile.")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("q.jsonl", "\n", "has no questions"),
        ("q.csv", "question,answer\n", "has no questions"),
        ("q.jsonl", LINES + '\n{"question": "Q?"\n' + LINES, "line 4: this is not JSON"),
        ("q.json", '[\n{"question": "Q?",\n"answer": x}]', "line 3: this is not JSON"),
        ("q.json", "[" * 100_000, "nested too deeply"),
        ("q.jsonl", LINES + '"Q?"', "line 3: write"),
        ("q.json", '[{"question": "Q?", "answer": "x"}, {"answer": "x"}]', "record 2: .* question"),
        ("q.jsonl", '{"question": "Q?", "answer": {"text": "x"}}', "line 1: .* must be text"),
        ("q.csv", TABLE + '"Two\nlines?",x\nQ?, \n', "line 6: there is no answer"),
        ("q.csv", TABLE + "Capital, of Peru?,Lima\n", "line 4: there are more cells"),
        ("q.csv", TABLE + '"Q?,x\nR?,y\n', "line 4: .* quotes"),
        ("q.csv", "Q?,x\n", "no header row"),
        ("q.csv", "question,answer,Answer\nQ?,x,y\n", "line 1: two columns"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_place(read, name, text, message):
    with pytest.raises(UsageError, match=f"{name}.*{message}"):
        read(name, text)
