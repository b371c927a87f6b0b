from datetime import date

import pytest

from pressrun.core import permalinks


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [
        ("/old/", "/caf%C3%A9/"),
        ("/blog/old-2/", "/blog/caf%C3%A9/"),
        ("/2026/12/31/old/", "/2027/03/01/caf%C3%A9/"),
        ("/index.php/2026/12/old.html", "/index.php/2027/03/caf%C3%A9.html"),
        ("/?p=12", None),
        ("/archives/12/old/", None),
        ("/iced-tea/old/", None),
        ("/older/", None),
    ],
)
def test_an_address_is_made_like_an_earlier_one_or_not_at_all(earlier, expected):
    example = permalinks.Example(f"https://a.example{earlier}", "old", date(2026, 12, 31), ["Iced Tea"])
    found = permalinks.like(example, "café", date(2027, 3, 1))
    assert found == (expected and f"https://a.example{expected}")
