"""A post's pictures as its network frames them. Shapes are width over height."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pressrun.core.jsontypes import Json
from pressrun.platforms.base import MediaRules
from pressrun.platforms.layouts import Crop
from pressrun.store.uploads import Upload

_UNKNOWN_SHAPE = 3 / 2  # of a file that is given by address
# Each cell's shape as a share of its grid's: two side by side, one beside two, or two rows of two.
_CELLS = {2: (1 / 2, 1 / 2), 3: (1 / 2, 1, 1), 4: (1, 1, 1, 1)}


@dataclass
class Picture:
    id: int | None  # an upload's, unless it is deleted or given by `url`
    url: str
    alt: str
    is_video: bool
    shape: float  # as it is sent
    is_padded: bool  # Pressrun adds margins to give it that shape
    is_deleted: bool = False  # an upload can be, once its posts are out
    loses_alt: bool = False  # the network takes none for it
    frame: float | None = None  # None where the feed has no room for it

    @property
    def is_cropped(self) -> bool:
        return self.frame is None or not math.isclose(self.frame, self.shape, rel_tol=0.01)


def picture_of(reference: Json, known: Mapping[int, Upload], rules: MediaRules | None = None) -> Picture:
    """With `rules`, as Pressrun sends it to that network."""
    upload = known.get(reference.get("id", 0))
    is_video = bool(upload and upload.type.startswith("video/"))
    own = upload.width / upload.height if upload and upload.width and upload.height else _UNKNOWN_SHAPE
    shape = _within(own, *rules.image.aspect) if rules and rules.image.aspect and not is_video else own
    alt = reference.get("alt") or (upload.alt if upload else "")
    id, url = upload.id if upload else None, reference.get("url", "")
    loses_alt = rules is not None and ("video" if is_video else "image") not in rules.alt_on
    return Picture(id, url, alt, is_video, shape, shape != own, not (upload or url), loses_alt)


def frame(pictures: Sequence[Picture], crop: Crop) -> None:
    """Gives each picture the frame that it has beside the others."""
    if len(pictures) > 1 and crop.several == "grid":
        for picture, share in zip(pictures, _CELLS[min(len(pictures), len(_CELLS[4]))], strict=False):
            picture.frame = crop.grid * share
        return
    for picture in pictures:
        leading = pictures[0] if crop.several == "carousel" else picture
        picture.frame = _within(
            leading.shape, *(crop.video if leading.is_video else (crop.narrowest, crop.widest))
        )


def _within(shape: float, narrowest: float, widest: float) -> float:
    return min(max(shape, narrowest), widest)
