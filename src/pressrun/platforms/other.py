"""Any network that has no adapter of its own."""

import re

from pressrun.core.inputs import with_scheme
from pressrun.core.jsontypes import Json
from pressrun.platforms.base import Platform, option


class Other(Platform):
    label = "Another network"
    manual_only = True
    needs_url = False
    options = (
        option("page", "Page where you post", "If you like. Each post then has a button that opens it."),
    )

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str | None:
        page = with_scheme(str(options.get("page") or "").strip())
        return page if re.match(r"https?://\S", page, re.IGNORECASE) else None


PLATFORM = Other()
