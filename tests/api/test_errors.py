import asyncio
import http.client
import json
from contextlib import suppress
from types import SimpleNamespace

import pytest

from pressrun.actions.views import find
from pressrun.api import bodies
from pressrun.core import inputs
from pressrun.core.errors import Unavailable


def error(reply):
    assert reply.json().keys() == {"error"}
    assert reply.json()["error"].keys() == {"code", "message"}
    return reply.status_code, reply.json()["error"]["code"], reply.json()["error"]["message"]


def nested(levels):
    return b'{"text":' + b"[" * (levels - 1) + b"]" * (levels - 1) + b"}"


def holding(values):
    return b'{"replies":[' + b",".join([b"0"] * (values - 1)) + b"]}"


def wide(fields):
    return json.dumps({f"field{number}": 0 for number in range(fields)}).encode()


BODIES = {
    "cut off": (b'{"text": ', 422, "not valid JSON"),
    "not UTF-8": (b'{"text": "\xe9"}', 422, "not valid JSON"),
    "half a character": (rb'{"text": "\ud83d"}', 422, "not valid JSON"),
    "empty": (b"", 422, "body: Field required"),
    "a list": (b"[]", 422, "body: this has to be an object"),
    "unknown field": (b'{"txt": ""}', 422, "txt: there is no such field"),
    "a NUL": (rb'{"text": "\u0000"}', 422, "text: holds the control character U+0000"),
    "as deep as allowed": (nested(bodies.MAX_DEPTH), 422, "text: Input should be"),
    "too deep": (nested(bodies.MAX_DEPTH + 1), 422, "limit of 20 levels"),
    "far too deep": (nested(100_000), 422, "limit of 20 levels"),
    "as many values as allowed": (holding(bodies.MAX_VALUES), 422, "replies: List should have at most 25"),
    "too many values": (holding(bodies.MAX_VALUES + 1), 413, "limit of 300,000 values"),
    "as many fields as allowed": (wide(bodies.MAX_FIELDS), 422, "field0: there is no such field"),
    "too many fields": (wide(bodies.MAX_FIELDS + 1), 413, "limit of 200 fields"),
    "as large as allowed": (b"[]".ljust(bodies.MAX_BYTES), 422, "body: this has to be an object"),
}


def test_a_body_is_not_validated_on_the_event_loop_that_sends_posts(api, monkeypatch):
    loops = []

    def search(text):
        loops.append(None)
        with suppress(RuntimeError):
            loops[-1] = asyncio.get_running_loop()

    monkeypatch.setattr(inputs, "_CONTROL", SimpleNamespace(search=search))
    assert api.post("/content/slots", json={"text": "A draft"}).status_code == 201
    assert set(loops) == {None}


def test_a_bad_body_is_refused_with_its_cause(api):
    for name, (body, status, words) in BODIES.items():
        answered, _, message = error(api.post("/content/slots", content=body))
        assert (answered, words in message) == (status, True), (name, message)


def test_validation_stops_at_the_first_bad_target(api):
    message = error(api.post("/content/slots", json={"targets": [{}] * 5000}))[2]
    assert message == "targets.0.channel: Field required."


def test_punctuation_inside_a_text_does_not_count_as_values():
    text = '\\",[{' * bodies.MAX_VALUES
    assert bodies.parse(json.dumps({"body": text}).encode()) == {"body": text}


def test_a_body_is_json_whatever_its_label_and_may_start_with_a_bom(api):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert api.patch("/content/workspace", content=b'\xef\xbb\xbf{"paused": true}', headers=form).json()[
        "paused"
    ]


@pytest.mark.parametrize(("with_key", "status"), [(True, 413), (False, 401)])
def test_an_oversized_body_is_refused_before_it_is_sent(api, with_key, status):
    connection = http.client.HTTPConnection(api.base_url.host, api.base_url.port, timeout=30)
    key = {"Authorization": api.headers["Authorization"]} if with_key else {}
    connection.request("POST", "/content/slots", headers={"Content-Length": bodies.MAX_BYTES + 1, **key})
    assert connection.getresponse().status == status
    connection.close()


def test_a_body_of_unannounced_length_is_cut_off(api):
    chunks = (b" " * 1_000_000 for _ in range(33))
    assert error(api.post("/content/slots", content=chunks))[:2] == (413, "TOO_LARGE")


def test_unknown_routes_methods_and_parameters_have_the_same_shape(api):
    assert error(api.get("/content/nothing"))[:2] == (404, "NOT_FOUND")
    assert error(api.get("/docs"))[:2] == (404, "NOT_FOUND")
    assert error(api.put("/content/slots"))[:2] == (405, "METHOD_NOT_ALLOWED")
    for query in ("slots?limit=0", "slots?cursor=x", "slots/one", f"slots/{2**70}", "activity?from=soon"):
        assert error(api.get(f"/content/{query}"))[:2] == (422, "BAD_INPUT")


def test_an_error_repeats_no_secret(api):
    secret = "hunter2hunter2"
    for reply in (
        api.post("/content/channels", json={"name": "a", "platform": "x", "credentials": secret}),
        api.post("/content/channels", json={"credentials": {"access_token": [secret]}}),
        api.post("/content/channels", json={"url": f"https://me:{secret}"}),
        api.post("/content/channels", content=f'{{"credentials": {{"access_token": {secret}}}}}'),
        api.get("/content/slots", headers={"Authorization": f"Bearer {secret}"}),
    ):
        assert secret not in error(reply)[2]


@pytest.mark.parametrize(
    ("raised", "expected"),
    [(Unavailable("The database is away."), (503, "UNAVAILABLE")), (KeyError("hunter2"), (500, "INTERNAL"))],
)
def test_the_servers_own_trouble_has_the_same_shape(api, monkeypatch, raised, expected):
    def fail(*_):
        raise raised

    monkeypatch.setattr(find, "slot", fail)
    reply = api.get("/content/slots/1")
    assert error(reply)[:2] == expected
    assert "hunter2" not in reply.text


def test_head_is_answered_where_get_is_and_does_nothing_elsewhere(api):
    assert api.head("/content/slots").status_code == 200
    assert api.head("/content/slots/1/approve").status_code == 405
