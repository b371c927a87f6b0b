"""A lock for each key, within one process."""

import threading
from collections.abc import Hashable


class Locks:
    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}

    def of(self, key: Hashable) -> threading.Lock:
        return self._locks.setdefault(key, threading.Lock())
