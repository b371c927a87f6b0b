"""The installation's settings, from PRESSRUN_* environment variables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pressrun.core.errors import Unavailable


@dataclass(frozen=True)
class Settings:
    data_dir: Path
    database_url: str = field(default="", repr=False)
    secret_key: str = field(default="", repr=False)  # comma-separated; the first encrypts
    base_url: str = ""
    mail_url: str = field(default="", repr=False)  # Apprise's, for reminding clients
    concurrency: int = 100  # calls in flight per worker and host
    private_hosts: frozenset[str] = frozenset()
    retention_days: int = 30  # of platforms' replies, notices and idempotency keys
    uploads_gb: int = 20  # for each workspace

    @property
    def cluster(self) -> bool:
        return bool(self.database_url)

    @property
    def sends_mail(self) -> bool:
        """A mail carries a link, which needs the public address."""
        return bool(self.mail_url and self.base_url)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        def read(name: str) -> str:
            return environment.get(f"PRESSRUN_{name}", "").strip()

        def number(name: str, default: int) -> int:
            text = read(name) or str(default)
            if not text.isdecimal() or int(text) < 1:
                raise Unavailable(f"PRESSRUN_{name} has to be a whole number above 0, not {text!r}.")
            return int(text)

        if read("DATABASE_URL") and not read("DATABASE_URL").startswith(("postgresql://", "postgres://")):
            raise Unavailable("PRESSRUN_DATABASE_URL has to start with postgresql://. For SQLite, unset it.")
        if read("BASE_URL") and not read("BASE_URL").startswith(("http://", "https://")):
            raise Unavailable("PRESSRUN_BASE_URL has to start with https:// or http://.")
        if read("MAIL_URL") and not read("MAIL_URL").startswith(("mailto://", "mailtos://")):
            raise Unavailable("PRESSRUN_MAIL_URL has to start with mailtos:// or mailto://.")
        return cls(
            data_dir=Path(read("DATA_DIR") or "~/.local/share/pressrun").expanduser().absolute(),
            database_url=read("DATABASE_URL"),
            secret_key=read("SECRET_KEY"),
            base_url=read("BASE_URL").rstrip("/"),
            mail_url=read("MAIL_URL"),
            concurrency=number("CONCURRENCY", cls.concurrency),
            retention_days=min(number("RETENTION_DAYS", cls.retention_days), 36_500),
            uploads_gb=number("UPLOADS_GB", cls.uploads_gb),
            private_hosts=frozenset(read("PRIVATE_HOSTS").lower().replace(",", " ").split()),
        )
