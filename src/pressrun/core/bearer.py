"""Tokens that admit whoever holds them: keys, sessions, invitations, client links."""

import hashlib
import secrets

from pressrun.core.settings import Settings

CLIENT_PATH = "/c"  # followed by a client link's token


def new() -> str:
    return secrets.token_urlsafe(32)


def digest(token: str) -> str:
    """What is stored in a token's place. It is random and long, so a fast hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def link(settings: Settings, base_url: str, path: str) -> str:
    """`base_url` is where the person reached this server; PRESSRUN_BASE_URL overrules it."""
    return (settings.base_url or base_url.rstrip("/")) + path


def client_link(settings: Settings, base_url: str, token: str) -> str:
    return link(settings, base_url, f"{CLIENT_PATH}/{token}")
