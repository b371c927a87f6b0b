"""The list of channels, and one channel's rules."""

from urllib.parse import parse_qsl

from starlette.responses import Response

from pressrun import platforms
from pressrun.actions import channels, resuming
from pressrun.actions.views import find
from pressrun.actions.views.channels import ChannelView
from pressrun.core.errors import BadInput
from pressrun.core.inputs import COOLDOWN, ChannelIn, parse
from pressrun.core.jsontypes import Json
from pressrun.core.time import parse_duration, spoken_duration
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

CHANNEL = f"{WORKSPACE}/channels/{{id:int}}"

_TEXT_FIELDS = (
    "name",
    "mode",
    "template",
    "release",
    "min_gap",
    "quiet_hours",
    "max_late",
    "timeout",
    "settle",
)


@routes.page(f"{WORKSPACE}/channels")
def every(visit: Visit) -> Response:
    page = find.channels(visit.caller, containing=visit.query("q"), cursor=visit.query("cursor"))
    return visit.render("channels/list.html", page=page)


def edited(channel: ChannelView) -> Json:
    """What a person can change of a channel, as opposed to what the worker keeps there."""
    return {name: value for name, value in channel.items() if name in ChannelIn.model_fields}


def typed_options(visit: Visit, platform: str) -> Json:
    """Only those that the form holds, so that the others stay as they are."""
    adapter = platforms.get(platform)
    names = [field.name for field in adapter.options] + [option.name for option in adapter.post_options]
    return {name: visit.text(f"option:{name}") for name in names if f"option:{name}" in visit.form}


@routes.page(CHANNEL, "manage channels")
def show(visit: Visit, id: int) -> Response:
    channel = find.channel(visit.caller, id)
    return visit.render("channels/channel.html", channel=channel, edited=edited(channel))


@routes.form(CHANNEL, "manage channels")
def save(visit: Visit, id: int) -> Response:
    channel = find.channel(visit.caller, id)
    visit.refuse_if_changed(lambda: edited(find.channel(visit.caller, id)))
    fields: Json = {name: visit.filled(name) for name in _TEXT_FIELDS if name in visit.form}
    fields["weekly_cap"] = visit.number("weekly_cap")
    fields["options"] = typed_options(visit, channel["platform"])
    for name in ("posting_times", "retry"):
        fields[name] = visit.listed(name)
    if "follow_ups" in visit.form:
        fields |= _repeats(visit)
    if "utm" in visit.form:
        fields["utm"] = _utm(visit.text("utm").strip())
    channels.edit(visit.caller, id, parse(ChannelIn, fields))
    return visit.back("Saved. Waiting posts follow the new rules. Reviewed and approved text stays as it is.")


def _repeats(visit: Visit) -> Json:
    evergreen = None
    if per_week := visit.number("evergreen"):
        evergreen = {"per_week": per_week, "cooldown": visit.filled("cooldown") or COOLDOWN}
    templates = [line for line in visit.text("repeat_templates").splitlines() if line.strip()]
    return {
        "follow_ups": visit.listed("follow_ups"),
        "evergreen": evergreen,
        "repeat_templates": templates or None,
    }


def _utm(text: str) -> dict[str, str]:
    try:
        return dict(parse_qsl(text.removeprefix("?"), strict_parsing=True))
    except ValueError:
        raise BadInput("utm: write it like utm_source=mastodon&utm_medium=social.") from None


@routes.form(f"{CHANNEL}/test", "manage channels")
def test(visit: Visit, id: int) -> Response:
    return visit.back(channels.test(visit.caller, id)["result"])


@routes.form(f"{CHANNEL}/pause", "pause")
def pause(visit: Visit, id: int) -> Response:
    channel = resuming.set_paused(visit.caller, id, True)
    longest = spoken_duration(parse_duration(channel["max_late"]))
    return visit.back(
        f"Paused. Nothing goes out on {channel['name']} until you resume it. "
        f"A post that this holds for over {longest} moves to Failed."
    )


@routes.page(f"{CHANNEL}/resume", "pause")
def resume_preview(visit: Visit, id: int) -> Response:
    if not (channel := find.channel(visit.caller, id))["paused"]:
        return visit.redirect(f"{visit.base}/channels", f"{channel['name']} is not paused.")
    return visit.render("targets/resume.html", outgoing=resuming.backlog(visit.caller, id), channel=channel)


@routes.form(f"{CHANNEL}/resume", "pause")
def resume(visit: Visit, id: int) -> Response:
    name = resuming.set_paused(visit.caller, id, False)["name"]
    return visit.redirect(f"{visit.base}/channels", f"{name} is no longer paused.")


@routes.form(f"{CHANNEL}/remove", "manage channels")
def remove(visit: Visit, id: int) -> Response:
    channels.remove(visit.caller, id)
    return visit.redirect(f"{visit.base}/channels", "The channel is removed.")
