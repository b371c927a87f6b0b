import pytest


def test_a_link_needs_only_its_kind_and_is_shown_once(api, address):
    made = api.post("/content/links", json={"kind": "connect"}).json()
    assert made.pop("url").startswith(f"{address}/c/")
    assert (made["created_at"][:10], made["expires_at"][:10]) == ("2027-03-01", "2027-03-08")
    assert api.get("/content/links").json()["items"] == [made]
    assert [api.delete("/content/links/1").status_code for _ in range(2)] == [204, 404]


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ({"kind": "connect", "expires_in": "8d"}, "7 days at most"),
        ({"kind": "connect", "month": "2027-03"}, "has none"),
        ({"kind": "review", "month": "March"}, "not a month"),
        ({"kind": "review", "expires_in": "0s"}, "at least a minute"),
        ({"kind": "review", "email": "a@example.com,b@example.com"}, "one address"),
        ({"kind": "report", "email": "a@example.com"}, "only a review link"),
    ],
)
def test_a_bad_link_is_refused_with_the_cause(api, body, why):
    answer = api.post("/content/links", json=body)
    assert answer.status_code == 422 and why in answer.json()["error"]["message"]
