"""Every page and form, as found on the server, against everyone who must not get through."""

import pytest
from sqlalchemy import select

from pressrun import api
from pressrun.actions import workspaces
from pressrun.store.schema import metadata
from tests.web.furnished import filled, furnish, pages_of, routes_of
from tests.world import both_databases

# Written out here, not read from the routes. Whatever is not listed takes an admin.
PUBLIC = {"/setup/{token}", "/signin", "/invite/{token}", "/connect/callback"}
OF_ANY_USER = {"/", "/signout"}
W = "/w/{workspace}"
LEAST_ROLE = {
    "writer": {
        "GET": f"""{W} {W}/workspaces {W}/calendar {W}/compose {W}/compose/channels
            {W}/compose/uploads {W}/media/{{id}} {W}/slots
            {W}/review {W}/manual {W}/failed {W}/channels {W}/activity {W}/notices {W}/credits
            {W}/settings/account {W}/feeds {W}/import {W}/slots.csv {W}/activity.csv {W}/autopilot
            {W}/articles {W}/articles/{{id}} {W}/autopilot/topics/{{id}} {W}/autopilot/topics/{{id}}/draft
            {W}/results {W}/results/articles/{{id}} {W}/results/report {W}/results/report.csv
            /slots/{{id}} /slots/{{id}}/correct {W}/corrections/{{id}}
            {W}/slots/bulk /slots/{{id}}/duplicate {W}/channels/{{id}}/queue
            /slots/{{id}}/edit /slots/{{id}}/review""",
        "POST": f"""{W}/compose {W}/compose/preview {W}/media {W}/media/progress
            {W}/settings/account {W}/feeds {W}/import
            {W}/autopilot/topics/{{id}}/draft /slots/{{id}}/edit /slots/{{id}}/preview /slots/{{id}}/submit
            /slots/{{id}}/redraft /slots/{{id}}/cancel /slots/{{id}}/delete /slots/{{id}}/labels
            /slots/{{id}}/rewrite /slots/{{id}}/restore {W}/slots/bulk /slots/{{id}}/duplicate
            /slots/{{id}}/correct /slots/{{id}}/correct/preview /targets/{{id}}/corrected
            {W}/corrections/{{id}}/confirm {W}/corrections/{{id}}/delete
            /slots/{{id}}/counts /targets/{{id}}/confirm /targets/{{id}}/cancel""",
    },
    "editor": {
        "GET": f"""{W}/failed/replay {W}/settings {W}/resume /slots/{{id}}/withdraw /targets/{{id}}/withdraw
            {W}/channels/{{id}}/resume""",
        "POST": f"""{W}/articles {W}/articles/{{id}}
            {W}/failed/replay {W}/pause {W}/resume {W}/feeds/{{id}}/poll {W}/autopilot/export
            {W}/corrections/{{id}}/approve {W}/corrections/{{id}}/reject {W}/corrections/{{id}}/done
            {W}/corrections/{{id}}/section /targets/{{id}}/leave
            {W}/channels/{{id}}/pause {W}/channels/{{id}}/resume {W}/channels/{{id}}/queue
            {W}/feeds/{{id}}/dismiss /slots/{{id}}/withdraw /targets/{{id}}/withdraw /targets/{{id}}/removed
            {W}/autopilot/topics {W}/autopilot/topics/{{id}}/merge {W}/autopilot/topics/{{id}}/split
            {W}/autopilot/topics/{{id}}/page
            {W}/autopilot/refresh {W}/autopilot/topics/{{id}}/dismiss /slots/{{id}}/approve
            /slots/{{id}}/move
            /slots/{{id}}/reject /slots/{{id}}/retry /targets/{{id}}/retry /targets/{{id}}/reschedule""",
    },
    "owner": {"GET": "", "POST": f"{W}/workspaces {W}/credits"},
}
RANKS = ["writer", "editor", "admin", "owner"]


def least_role(method, pattern):
    return next((role for role, lists in LEAST_ROLE.items() if pattern in lists[method].split()), "admin")


@pytest.fixture
def guarded(world, site):
    furnish(world)
    routes = [(method, pattern) for method, pattern in routes_of(site) if pattern not in PUBLIC]
    assert len(routes) > 70
    return routes


def stored(app):
    with app.database.read() as connection:
        return {name: connection.execute(select(table)).all() for name, table in metadata.tables.items()}


def token_of(person):
    return person.open("/").forms[0].values["csrf"]


def knock(person, method, path, token=None):
    data = {"csrf": token, "role": "admin", "version": 1} if method == "POST" else None
    return person.client.request(method, path, data=data, follow_redirects=False)


def test_a_visitor_gets_nowhere(app, people, guarded):
    visitor = people.visitor()
    token, before = token_of(visitor), stored(app)
    for method, pattern in guarded:
        response = knock(visitor, method, filled(pattern), token)
        if method == "GET":
            assert response.headers["Location"].startswith("/signin"), pattern
        else:
            assert response.status_code == 401, pattern
    assert stored(app) == before


@pytest.mark.parametrize("role", RANKS[:3])
def test_a_lower_role_is_refused(app, people, guarded, role):
    person = people.member(role)
    token, before = token_of(person), stored(app)
    for method, pattern in guarded:
        if pattern not in OF_ANY_USER and RANKS.index(least_role(method, pattern)) > RANKS.index(role):
            assert knock(person, method, filled(pattern), token).status_code == 403, (method, pattern)
        elif method == "GET":
            assert knock(person, method, filled(pattern)).status_code in (200, 303), pattern
    assert stored(app) == before


def test_an_admin_of_another_workspace_finds_nothing(app, world, people, guarded):
    other = workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))["id"]
    stranger = people.member("admin", other)
    token, before = token_of(stranger), stored(app)
    for method, pattern in guarded:
        if pattern not in OF_ANY_USER:
            response = knock(stranger, method, filled(pattern), token)
            assert (response.status_code, "Cold brew" in response.text) == (404, False), (method, pattern)
        if pattern.startswith(W) and "{id}" in pattern:  # our record, under their own workspace's address
            response = knock(stranger, method, filled(pattern, other), token)
            assert response.status_code == 404, (method, pattern)
        elif pattern.startswith(W) and method == "GET":
            assert "Cold brew" not in knock(stranger, method, filled(pattern, other)).text, pattern
    assert stored(app) == before


def test_no_form_is_taken_without_its_own_token(app, site, people, guarded):
    owner = people.member("owner")
    token_of(owner)
    admin = people.member("admin")
    admin.client.cookies.set("pressrun_browser", owner.client.cookies["pressrun_browser"], domain="127.0.0.1")
    anothers, before = token_of(admin), stored(app)
    for method, pattern in routes_of(site):
        for token in ("", "é", anothers) if method == "POST" else ():
            assert knock(owner, method, filled(pattern), token).status_code == 403, pattern
    assert stored(app) == before


def test_an_empty_form_is_never_a_crash(site, people, guarded):
    owner = people.member("owner")
    token = token_of(owner)
    last = ("remove", "delete", "signout")
    for method, pattern in sorted(
        routes_of(site), key=lambda route: (route[1] == "/signout", route[1].endswith(last))
    ):
        if method == "POST":
            assert knock(owner, method, filled(pattern), token).status_code < 500, pattern


@both_databases
def test_pages_keep_users_words_as_text_and_load_nothing_from_elsewhere(world, site, people):
    furnish(world, "\"'><blink>{{7*7}}</textarea>")
    owner = people.member("owner")
    for path in pages_of(site):
        page = owner.open(path)
        assert page.status == 200, page
        assert "<blink>{{7*7}}" in page
        assert not [tag for tag, _ in page.tags if tag in ("blink", "style")], path
        assert not [name for _, tag in page.tags for name in tag if name == "style" or name.startswith("on")]
        assert all("src" in attributes for tag, attributes in page.tags if tag == "script")
        assert all(source.startswith(("/static/", "/w/1/media/")) for source in page.attributes("src")), path
        assert len(ids := page.attributes("id")) == len(set(ids)), path
        assert "default-src 'none'" in page.response.headers["Content-Security-Policy"]


def test_a_bad_query_gets_an_answer(world, site, people):
    furnish(world)
    owner = people.member("owner")
    names = "cursor date view state status channel code action from to within q skip target reconnect way"
    for path in pages_of(site):
        for value in ("%00-x", "9" * 30):
            query = "&".join(f"{name}={value}" for name in names.split())
            assert owner.open(f"{path.partition('?')[0]}?{query}").status in (200, 404, 422), path
    assert owner.open(f"/slots/{10**30}").status == 404
    assert "out of range" in owner.open("/w/1/calendar?date=0001-01-01")


def test_the_dashboard_stays_out_of_the_api(site, people):
    visitor = people.visitor()
    assert not {pattern for _, pattern in routes_of(site)} & set(api.schema()["paths"])
    assert visitor.client.get("/content/nothing").json()["error"]["code"] == "NOT_FOUND"
    assert "There is no page at this address" in visitor.open("/nothing")
