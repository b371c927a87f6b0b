"""The tables, one module per area. Importing this package puts them all in `metadata`."""

from pressrun.store.schema import (
    alerts,
    autopilot,
    chores,
    clients,
    corrections,
    counts,
    long_changes,
    media,
    people,
    publishing,
    repeats,
    results,
    search,
    sources,
)
from pressrun.store.schema.columns import metadata

__all__ = [
    "alerts",
    "autopilot",
    "chores",
    "clients",
    "corrections",
    "counts",
    "long_changes",
    "media",
    "metadata",
    "people",
    "publishing",
    "repeats",
    "results",
    "search",
    "sources",
]
