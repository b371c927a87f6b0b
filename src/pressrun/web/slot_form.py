"""The composer's fields: from a slot to the form, and from the form to what an action takes."""

from pressrun.actions.views import TargetView
from pressrun.actions.views.short_slots import ShortSlot
from pressrun.core.errors import BadInput
from pressrun.core.inputs import SlotIn, parse
from pressrun.core.jsontypes import Json
from pressrun.web.visit import Visit

MOST_CHANNELS = 100  # a slot with more keeps its channels when it is edited here
AS_CREATED = {"version": 1}  # what `edited` gives until someone changes the slot

_TEXT_FIELDS = (
    "title",
    "body",
    "slug",
    "excerpt",
    "meta_title",
    "meta_description",
    "author",
    "newsletter",
)
_LISTS = ("tags", "categories")
_UNDER_WAY = ("pending_review", "scheduled", "publishing", "published")


def edited(slot: ShortSlot) -> Json:
    """Whatever a person does to a slot raises its version. The worker's steps do not."""
    return {"version": slot["version"]}


def lists(visit: Visit, slot: ShortSlot | None) -> Json:
    """The form's repeating parts: as they were sent if it was refused, or else as they are stored."""
    if visit.problem:
        return {
            "channels": [*visit.texts("blog"), *visit.texts("channel")],
            "own": {name: _target(visit, name, None) for name in _with_fields(visit)},
            "replies": visit.texts("reply"),
            "media": _media(visit, "media"),
            "image": _media(visit, "image"),
        }
    if slot is None:
        defaults = visit.workspace["default_channels"]
        return {"channels": defaults, "own": {}, "replies": [], "media": [], "image": []}
    image = (slot["article"] or {}).get("image")
    return {
        "channels": [t["channel"] for t in slot["targets"] if t["parent"] or t["state"] != "cancelled"],
        "own": {target["channel"]: target["own"] for target in slot["targets"]},
        "replies": slot["replies"],
        "media": slot["media"],
        "image": [image] if image else [],
    }


def content(visit: Visit, slot: ShortSlot | None) -> Json:
    """The fields that the form for a correction has too."""
    fields: Json = {
        "text": visit.filled("text"),
        "replies": [reply for reply in visit.texts("reply") if reply.strip()],
        "media": _media(visit, "media"),
    }
    return fields | ({"article": _article(visit, slot)} if "title" in visit.form else {})


def read(visit: Visit, slot: ShortSlot | None, *, previewing: bool = False) -> SlotIn:
    """What the form does not hold is left out, so an edit leaves it as it is."""
    fields: Json = content(visit, slot) | {
        "review": "review" in visit.form,
        "draft": visit.text("intent") == "draft",
    }
    needs_title = "article" in fields and "url" not in visit.form  # a site's page has its own
    if previewing and needs_title and not fields["article"]["title"].strip():
        fields["article"]["title"] = "Untitled"
    if not (slot and slot["more"]):
        before = {target["channel"]: target for target in slot["targets"]} if slot else {}
        fields["targets"] = [_target(visit, name, before.get(name)) for name in _with_fields(visit)]
    if visit.text("labels") != visit.text("labels_first"):  # someone else's may have changed meanwhile
        fields["labels"] = visit.listed("labels")
    if slot and not previewing:
        fields["version"] = slot["version"]
    return parse(SlotIn, fields | _times(visit, slot, needed=not (previewing or fields["draft"])))


def _article(visit: Visit, slot: ShortSlot | None) -> Json:
    stored = (slot and slot["article"]) or {}
    article: Json = {name: visit.text(name) for name in _TEXT_FIELDS if name in visit.form}
    for name in _LISTS:
        # An untouched list is left out, since one of its words may hold a comma.
        if name in visit.form and visit.text(name) != ", ".join(stored.get(name, ())):
            article[name] = visit.listed(name)
    if "blog" in visit.form:
        article["channel"] = visit.text("blog")
    article |= {name: visit.filled(name) for name in ("url", "canonical_url") if name in visit.form}
    return article | {"image": next(iter(_media(visit, "image")), None)}


def _media(visit: Visit, name: str) -> list[Json]:
    """Each is an upload's id or an address, with its alt text."""
    pairs = zip(visit.texts(name), visit.texts(f"{name}_alt"), strict=False)
    return [{"id" if source.isdecimal() else "url": source, "alt": alt} for source, alt in pairs]


def _with_fields(visit: Visit) -> list[str]:
    """The chosen channels, and the article's blog if it has options."""
    blogs = [name for name in visit.texts("blog") if f"options:{name}" in visit.form]
    return [*visit.texts("channel"), *blogs]


def _target(visit: Visit, name: str, before: TargetView | None) -> Json:
    target: Json = {"channel": name, "text": visit.filled(f"text:{name}")}
    for part in ("replies", "media"):
        # A channel's own thread or media come from the API or an import, and are kept.
        target[part] = (
            [] if f"no_{part}:{name}" in visit.form else (before and before["own"].get(part)) or None
        )
    options = _options(visit, name)
    if before and options is not None:  # each is named, or an edit could not take the default audience again
        options = dict.fromkeys(before["own"].get("options", ())) | options
    return target | {"options": options}


def _options(visit: Visit, channel: str) -> Json | None:
    """A field that is left empty takes the channel's default. None if the form has no such fields."""
    options: Json = {}
    if not (names := visit.texts(f"options:{channel}")):
        return None
    for name in " ".join(names).split():
        field = f"{name}:{channel}"
        if choices := visit.text(f"lines:{field}").strip():
            options[name] = choices.replace("\r", "").split("\n")
        elif (typed := visit.text(f"option:{field}").strip()) or f"without:{field}" in visit.form:
            options[name] = typed
    return options


def _times(visit: Visit, slot: ShortSlot | None, *, needed: bool) -> Json:
    times, fields = visit.times, {}
    first_at, first_end = visit.text("at_first"), visit.text("expires_at_first")
    if slot and "overwrite" in visit.form:  # the newer version's times are replaced like the rest of it
        first_at, first_end = times.field(slot["scheduled_at"]), times.field(slot["expires_at"])
    if visit.text("expires_at") != first_end:
        fields["expires_at"] = times.read_field(visit.text("expires_at")) or None
    when, at = visit.text("when"), visit.text("at")
    if when in ("now", "queue"):
        return fields | {"scheduled_at": None if when == "now" and visit.text("intent") == "draft" else when}
    if slot and at == first_at:
        # The field holds whole minutes and cannot name a repeated hour, so it is read only once changed.
        if slot["status"] in _UNDER_WAY:
            return fields
        at = slot["scheduled_at"] or ""
    if needed and not at:
        raise BadInput("Choose when it goes out, or save it as a draft.")
    return fields | {"scheduled_at": times.read_field(at) or None}
