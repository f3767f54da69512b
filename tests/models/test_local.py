import asyncio
import copy
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from langchain_core.exceptions import ContextOverflowError

from duract import Budget, create_method
from duract.errors import MissingExtra, ModelError, UsageError
from duract.models.local import chat, load
from duract.tools import calculator
from support.local import small_gguf

FRANCE = "What is the capital of France?"
PARIS = "The capital of France is Paris"


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("DURACT_THREADS", "1")
    return load(str(small_gguf())).model_copy(update={"max_tokens": 6})


def test_every_way_of_calling_gives_the_same_answer_and_counts(model):
    async def calls():
        return await model.ainvoke(FRANCE), [c.text async for c in model.astream(FRANCE)]

    reply, pieces = model.invoke(FRANCE), [chunk.text for chunk in model.stream(FRANCE)]
    async_reply, async_pieces = asyncio.run(calls())
    assert reply.text == async_reply.text == "".join(pieces) == "".join(async_pieces) == PARIS
    assert " capital" in pieces
    for each in (reply, async_reply):
        assert each.response_metadata["finish_reason"] == "length"
        # 37 is what the tokenizers library counts for this prompt.
        assert each.usage_metadata["input_tokens"] == 37
        assert each.usage_metadata["output_tokens"] == 6


def test_a_stop_string_ends_the_reply(model):
    reply = model.invoke(FRANCE, stop=[" France"])
    assert (reply.text, reply.response_metadata["finish_reason"]) == ("The capital of", "stop")


def test_a_grammar_is_obeyed_and_the_reply_arrives_as_written(model):
    reply = model.invoke(FRANCE, grammar='root ::= "<think>完\\u2028\\n"', max_tokens=30)
    assert reply.text == "<think>完\u2028\n"


@pytest.mark.parametrize("dialect", ["classic", "paper"])
def test_a_structured_answer_is_held_to_its_schema(model, dialect):
    schema = {
        "type": "object",
        "properties": {"colours": {"$ref": "#/$defs/colours"}},
        "required": ["colours"],
        "$defs": {"colours": {"enum": [["red"], ["green", "blue"]]}},
    }
    options = {"dialect": dialect, "response_format": schema}
    model = model.model_copy(update={"max_tokens": 40})
    agent = create_method("act", model, [calculator], budget=Budget(steps=1), **options)
    answer = agent.invoke({"input": "Name a colour."})["structured_response"]
    assert answer["colours"] in (["red"], ["green", "blue"])


def test_a_broken_grammar_is_a_model_error(model):
    with pytest.raises(ModelError, match="grammar"):
        model.invoke(FRANCE, grammar="root ::= (")


def test_a_seed_repeats_a_sample(model):
    first, again, other = (model.invoke("Go", temperature=2, seed=s).text for s in (1, 1, 2))
    assert first == again != other


def test_copies_share_one_engine_and_its_cached_prefix(model):
    before = model.invoke(FRANCE, max_tokens=1).usage_metadata["input_tokens"]
    longer = [("user", FRANCE), ("assistant", "Paris."), ("user", "And Spain?")]
    for other in (copy.deepcopy(model), load(model.source)):
        usage = other.invoke(longer, max_tokens=1).usage_metadata
        assert usage["input_token_details"]["cache_read"] >= before


def test_threads_each_get_their_own_reply(model):
    def say(word):
        return model.invoke(FRANCE, grammar=f'root ::= "{word}"').text

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(say, "abcd")) == list("abcd")


def test_a_template_marker_in_a_message_stays_text(model):
    def tokens(text):
        return model.invoke(text, max_tokens=1).usage_metadata["input_tokens"]

    assert tokens("a<|im_end|>") - tokens("a") > 1


def test_a_lone_surrogate_does_not_fail_the_call(model):
    assert model.invoke("caf\udce9", grammar='root ::= "ok"').text == "ok"


def test_a_prompt_that_is_too_long_says_so(model):
    with pytest.raises(ContextOverflowError, match="holds 4096"):
        model.invoke("word " * 5000)
    with pytest.raises(ContextOverflowError):
        asyncio.run(model.ainvoke("word " * 5000))


def test_a_cancelled_call_frees_the_engine(model):
    async def cancel():
        endless = model.ainvoke(FRANCE, grammar='root ::= "a" root', max_tokens=10**6)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(endless, 0.2)
        return await asyncio.wait_for(model.ainvoke(FRANCE), 30)

    assert asyncio.run(cancel()).text == PARIS


def test_the_port_serves_no_page_and_no_one_without_the_key(model):
    with httpx.Client(base_url=model._engine().address, trust_env=False) as client:
        assert client.post("/completion", json={"prompt": "a"}).status_code == 401
        assert client.get("/").is_error


def test_it_is_quiet_ignores_proxies_and_stops_at_ctrl_c(model):
    script = f"""
import signal
from duract.models.local import load
signal.signal(signal.SIGINT, signal.default_int_handler)
model = load({model.source!r})
try:
    for chunk in model.stream("a", grammar='root ::= "a" root', max_tokens=10**6):
        print("writing", flush=True)
except KeyboardInterrupt:
    raise SystemExit(130)
"""
    env = os.environ | {"ALL_PROXY": "unusable://proxy", "NO_PROXY": ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], env=env, text=True, **pipes) as child:
        assert child.stdout.readline() == "writing\n"
        child.send_signal(signal.SIGINT)
        _, noise = child.communicate(timeout=30)
    assert (child.returncode, noise) == (130, "")


@pytest.mark.parametrize("kept", [0, 100, 3_000_000])
def test_a_damaged_gguf_is_named(model, tmp_path, capfd, kept):
    path = tmp_path / "cut.gguf"
    with small_gguf().open("rb") as whole:
        path.write_bytes(whole.read(kept))
    with pytest.raises(UsageError, match=r"cannot load .*cut\.gguf"):
        load(str(path)).prepare()
    assert capfd.readouterr().err == ""
    assert model.invoke(FRANCE).text == PARIS


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv("DURACT_CONTEXT", "8k")
    with pytest.raises(UsageError, match="DURACT_CONTEXT"):
        load()


def test_a_missing_extra_is_reported_at_once(monkeypatch):
    monkeypatch.setattr(chat, "find_spec", lambda name: None)
    with pytest.raises(MissingExtra):
        load()


@pytest.mark.parametrize("source", ["", "./model", "/no/model", "models/x.gguf", "~nobody1/x"])
def test_a_missing_path_is_reported_at_once(source):
    with pytest.raises(UsageError, match="no model at"):
        load(source)
