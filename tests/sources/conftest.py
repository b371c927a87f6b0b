import pytest


@pytest.fixture
def mastodon(world):
    """A workspace in Berlin, with one channel that has posting times."""
    world.configure(timezone="Europe/Berlin")
    return world.connect("mastodon", posting_times=["mon 12:00", "tue 12:00"])
