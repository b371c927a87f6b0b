"""An upload that a slot gives no alt text goes out with its own, so whoever checks or posts it needs that."""

from collections.abc import Iterable

from pressrun.actions.caller import Caller
from pressrun.actions.views import TargetView
from pressrun.core.jsontypes import Json
from pressrun.store import uploads
from pressrun.store.change import Change


class AltTexts:
    def __init__(self, change: Change, workspace_id: int, media: Iterable[Json]) -> None:
        ids = [item["id"] for item in media if "id" in item and not item.get("alt")]
        self._uploads = uploads.by_id(change.connection, workspace_id, ids) if ids else {}

    def described(self, item: Json) -> Json:
        upload = self._uploads.get(item.get("id", 0))
        return item | {"alt": upload.alt} if upload and upload.alt and not item.get("alt") else item


def add_to_manual_posts(caller: Caller, targets: Iterable[TargetView]) -> None:
    waiting = [each for each in targets if each["state"] == "manual_action_required" and each["media"]]
    if not waiting:
        return
    with caller.look() as change:
        known = AltTexts(change, caller.workspace_id, (item for each in waiting for item in each["media"]))
    for target in waiting:
        target["media"] = [known.described(item) for item in target["media"]]
