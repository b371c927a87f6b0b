"""Every route, tried by people who should not get through. A new route is covered without an edit here,
and counts as an admin's until it is listed below."""

import io
import re

import pytest
from PIL import Image
from sqlalchemy import Text, insert, select

from pressrun.actions import media, oauth_apps, signin, workspaces
from pressrun.actions.caller import as_owner
from pressrun.actions.people import keys, members
from pressrun.actions.people.keys import KeyIn
from pressrun.store.schema import metadata
from pressrun.store.schema.columns import JsonText
from tests.api.routes import calls
from tests.world import owner_key

PUBLIC = {"GET /healthz", "GET /openapi.json"}
# The address is its own key.
SIGNED = {"GET /signed/{ticket}/{name}", "GET /invitations/{token}", "POST /invitations/{token}"}

# First match wins.
NEEDS = [
    (r"POST /content/(workspaces|credits)|GET /metrics", "owner"),
    (r"GET /content/(members|keys|links|apps|sign-ins|alerts).*", "admin"),
    (r"POST /content/slots/\{id\}/(correct|counts)|POST /content/targets/\{id\}/corrected", "writer"),
    (r"POST /content/slots/\{id\}/duplicate", "writer"),
    (r"(DELETE|POST) /content/corrections/.*", "editor"),  # unless it is their own
    (r"POST /content/slots/\{id\}/(approve|reject|retry)|POST /content/targets/.*", "editor"),
    (r"(DELETE|PATCH|POST) /content/slots/\{id\}.*", "editor"),  # once it is approved
    (r"(POST|PATCH) /content/articles/.*", "editor"),
    (r"POST /content/channels/.*/(pause|resume|queue)", "editor"),
    (r"DELETE /content/media/.*|POST /content/feeds/.*/(poll|dismiss)", "editor"),
    (r"POST /content/autopilot/topics/.*/draft", "writer"),
    (r"(POST|PATCH) /content/autopilot/.*", "editor"),
    (r"GET .*|(POST|PATCH) /content/(slots|preview|media|imports|share).*", "writer"),
    (r".*", "admin"),
]
LEVELS = ["writer", "editor", "admin", "owner"]
PRIVATE = "confidential"


def needs(call):
    return next(role for pattern, role in NEEDS if re.fullmatch(pattern, str(call)))


@pytest.fixture
def furnished(world):
    """The first workspace, with one of each thing. Each has the id 1."""
    owner = world.owner
    keys.create(owner, KeyIn(name=PRIVATE))
    world.connect("mastodon", PRIVATE)
    world.post(PRIVATE, text=PRIVATE, at="2027-03-02T09:00:00Z")
    members.invite(owner, members.MemberIn(email=f"{PRIVATE}@example.com"))
    oauth_apps.save(owner, oauth_apps.AppIn(platform="x", client_id=PRIVATE, url=world.sandbox["x"].url))
    signin.start(owner, signin.SignInIn(platform="x"), "")
    picture = io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    media.upload(owner, io.BytesIO(picture.getvalue()), name=PRIVATE)
    with world.app.database.write() as connection:
        for table in metadata.sorted_tables:
            if {"id", "workspace_id"} <= set(table.c.keys()) and not connection.execute(
                select(table)
            ).first():
                required = [column for column in table.c if not column.nullable]
                row = {column.name: placeholder(world.app, column) for column in required}
                connection.execute(insert(table).values(row | {"workspace_id": 1}))
        connection.execute(metadata.tables["topics"].update().values(state="drafted", slot_id=1))
    return world


def placeholder(app, column):
    if column.info.get("sealed"):
        return app.vault.seal(PRIVATE)
    return {} if isinstance(column.type, JsonText) else PRIVATE if isinstance(column.type, Text) else 1


def everything(app):
    with app.database.read() as connection:
        return {table.name: connection.execute(select(table)).all() for table in metadata.sorted_tables}


def key_for(caller, role):
    return {"Authorization": f"Bearer {keys.create(caller, KeyIn(role=role))['key']}"}


def send(client, call, headers):
    path = re.sub(r"\{\w+\}", "1", call.path.replace("{platform}", "x"))
    return client.request(call.method, path, headers=headers, **call.options)


@pytest.fixture
def guarded(site, address):
    found = [call for call in calls(site, address) if str(call) not in PUBLIC | SIGNED]
    assert len(found) > 50
    return found


def test_no_visitor_gets_through(furnished, guarded, client):
    revoked = owner_key(furnished.app)
    keys.revoke(furnished.owner, revoked["id"])
    before = everything(furnished.app)
    for headers in ({}, {"Authorization": "Bearer"}, {"Authorization": f"Bearer {revoked['key']}"}):
        answers = {str(call): send(client, call, headers).status_code for call in guarded}
        assert {call: status for call, status in answers.items() if status != 401} == {}
    assert client.get("/signed/1/1").status_code == 404
    assert client.get("/invitations/1").status_code == 404
    assert client.post("/invitations/1", json={"password": "a long enough password"}).status_code == 404
    assert everything(furnished.app) == before


@pytest.mark.parametrize("role", LEVELS[:-1])
def test_no_lower_role_gets_through(furnished, guarded, client, role):
    headers = key_for(furnished.owner, role)
    before = everything(furnished.app)
    above = [call for call in guarded if LEVELS.index(needs(call)) > LEVELS.index(role)]
    answers = {str(call): send(client, call, headers).status_code for call in above}
    assert {call: status for call, status in answers.items() if status != 403} == {}
    assert answers and everything(furnished.app) == before


def test_no_other_workspace_gets_through(furnished, guarded, client):
    workspaces.create(furnished.owner, workspaces.WorkspaceIn(name="other"))
    other = as_owner(furnished.app, "owner", "other")
    headers, before = key_for(other, "admin"), everything(furnished.app)
    for name in ("default", "1"):
        answers = {send(client, call, headers | {"X-Workspace": name}).status_code for call in guarded}
        assert answers == {403}

    by_id = [call for call in guarded if "{" in call.path and needs(call) != "owner"]
    answers = {str(call): send(client, call, headers).status_code for call in by_id}
    assert {call: status for call, status in answers.items() if status != 404} == {}
    lists = [call for call in guarded if call.method == "GET" and "{" not in call.path]
    assert [str(call) for call in lists if PRIVATE in send(client, call, headers).text] == []
    assert PRIVATE not in client.get("/content/activity?slot=1", headers=headers).text
    assert everything(furnished.app) == before


def test_the_things_that_others_cannot_find_are_there(furnished, guarded, client):
    headers = key_for(furnished.owner, "admin")
    by_id = [call for call in guarded if "{" in call.path]
    by_id.sort(key=lambda call: (call.method == "DELETE", "channels" in call.path, "slots" in call.path))
    assert [str(call) for call in by_id if send(client, call, headers).status_code in (401, 403, 404)] == []
