"""A sign-in's options, through the API."""

from pressrun.actions import signin
from tests.actions.test_scopes import asked
from tests.actions.test_signin import consent, set_app


def test_instagram_signs_in_through_facebook_with_the_scopes_that_its_options_need(api, world):
    set_app(world, "instagram")
    least = api.post("/content/sign-ins", json={"platform": "instagram", "name": "ours"}).json()
    more = api.post("/content/sign-ins", json={"platform": "instagram", "options": {"replies": "yes"}}).json()
    assert asked(more) - asked(least) == {"instagram_manage_comments"}

    signin.finish(world.app, *consent(least))
    tested = api.post("/content/channels/ours/test").json()
    assert tested["result"] == "Instagram accepted the credentials of @Demo Page."
    slot = {"text": "Hello", "replies": ["More"], "targets": [{"channel": "ours"}], "scheduled_at": "now"}
    assert "Replies are turned off" in api.post("/content/slots", json=slot).text
