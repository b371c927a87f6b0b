"""Changing many slots, and duplicating one."""

from pressrun.actions import workspaces
from pressrun.actions.people import keys


def test_a_repeated_request_shifts_once(world, api):
    world.connect("mastodon")
    post = {"targets": [{"channel": "mastodon"}], "scheduled_at": "2027-03-02T09:00:00Z"}
    items = [post | {"text": str(number)} for number in range(201)]  # more than an object may have fields
    many = api.post("/content/slots/batch", json={"items": items}).json()["items"]
    body = {"ids": [slot["id"] for slot in many], "action": "shift", "by": "1w"}
    seen = api.post("/content/slots/bulk", json=body).json()
    body |= {"confirm": True, "versions": seen["versions"]}
    assert [api.post("/content/slots/bulk", json=body).json()["count"] for _ in range(2)] == [201, 0]
    assert world.slot(many[0])["scheduled_at"] == "2027-03-09T09:00:00Z"


def test_only_an_owners_key_duplicates_into_another_workspace(world, api):
    world.connect("mastodon")
    path = f"/content/slots/{world.post('mastodon')['id']}/duplicate"
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    admin = {"Authorization": f"Bearer {keys.create(world.owner, keys.KeyIn(role='admin'))['key']}"}
    assert api.post(path, json={"workspace": "other"}, headers=admin).status_code == 403
    assert api.post(path, headers=admin).status_code == 201
    twice = [api.post(path, json={"workspace": "other"}, headers={"Idempotency-Key": "a"}) for _ in range(2)]
    listed = api.get("/content/slots", headers={"X-Workspace": "other"}).json()["items"]
    assert [each.json()["id"] for each in twice] == [each["id"] for each in listed] * 2
