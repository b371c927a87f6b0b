from dataclasses import replace

from tests.sources.files import as_csv, as_xlsx
from tests.sources.sites import Site

HEADER, ROW = ["Time", "Text"], ["2027-03-02 10:00Z", "=Hello"]


def test_import_and_export(world, api):
    world.manual("mastodon")

    def send(data, query=""):
        return api.post(f"/content/imports?channel=mastodon{query}", content=data)

    refused = send(as_csv(HEADER, ROW, ["soon", "b"]))
    assert (refused.status_code, refused.json()["errors"][0]["row"]) == (422, 3)
    assert refused.json()["error"]["message"].startswith("Nothing was imported. Row 3: ")
    assert api.post("/content/imports", files={"file": as_csv(HEADER, ROW)}).status_code == 422
    assert send(as_xlsx(HEADER, [ROW[0], "Hi"]), "&dry_run=true").json()["new"] == 1
    assert [send(as_csv(HEADER, ROW)).status_code for _ in range(2)] == [201, 200]

    exported = api.get("/content/exports/slots")
    assert exported.headers["Content-Type"] == "text/csv; charset=utf-8" and '"\'=Hello"' in exported.text
    assert send(exported.content).json()["skipped"] == 1
    assert api.get("/content/exports/activity?action=transition").text.count("\n") == 3


def test_feeds_and_a_pasted_address(world, api):
    world.app.settings = replace(world.app.settings, private_hosts=frozenset({"127.0.0.1"}))
    world.connect("mastodon")
    site = Site(world.sandbox)
    added = api.post("/content/feeds", json={"url": site.feed, "channels": ["mastodon"], "review": True})
    assert (added.status_code, api.get("/content/feeds").json()["items"]) == (201, [added.json()])
    site.publish("New")
    assert [slot["status"] for slot in api.post("/content/feeds/1/poll").json()["slots"]] == [
        "pending_review"
    ]
    assert api.patch("/content/feeds/1", json={"review": None}).json()["review"] is None
    assert (api.delete("/content/feeds/1").status_code, api.get("/content/feeds/1").status_code) == (204, 404)

    site.pages["/tea"] = "<title>Tea</title>"
    body = {"url": f"{site.url}/tea", "channels": ["mastodon"]}
    assert [api.post("/content/share", json=body).status_code for _ in range(2)] == [201, 409]


def test_a_files_encoding_can_be_named(world, api):
    world.manual("mastodon")
    plan = as_csv(HEADER, [ROW[0], "Świeża kawa"], encoding="cp1250")
    view = api.post("/content/imports?channel=mastodon&encoding=cp1250", content=plan).json()
    assert (view["encoding"], view["preview"][0]["slot"]["text"]) == ("cp1250", "Świeża kawa")
    assert api.post("/content/imports?channel=mastodon&encoding=rot13", content=plan).status_code == 422
    export = as_csv(["Query", "Clicks", "Impressions", "Position"], ["świeża", 1, 900, 12], encoding="cp1250")
    topics = api.post("/content/autopilot/export?encoding=cp1250", content=export).json()
    assert topics["items"][0]["query"] == "świeża" and topics["source"].endswith(", read as cp1250")
