"""The static picture of a comparison, for viewers that cannot show the widget."""

import html
import io
from collections.abc import Sequence

from PIL import Image

from tsnewidget.widget.pane import Pane


def picture_of(maps: Sequence[Pane], titles: list[str]) -> tuple[bytes, str] | None:
    """One PNG with the maps in a row, and HTML that gives each its title and scores."""
    pictures = [picture for each in maps if (picture := each.features.figures.picture())]
    if len(pictures) < len(maps):
        return None
    images = [Image.open(io.BytesIO(png)) for png, _ in pictures]
    width, height = images[0].width, max(image.height for image in images)
    row, file = Image.new("RGBA", (width * len(images), height)), io.BytesIO()
    for place, image in enumerate(images):
        row.paste(image, (place * width, (height - image.height) // 2))
    row.save(file, "png", compress_level=3)
    parts = [
        f"<p><b>{html.escape(title)}</b>{_scores(each)}</p>{markup}"
        for each, title, (_, markup) in zip(maps, titles, pictures, strict=True)
    ]
    return file.getvalue(), "".join(parts)


def _scores(pane: Pane) -> str:
    if pane.state.source.shows_given or not (scores := pane.features.store.values["scores"]):
        return ""
    return (
        f": neighbours kept {scores['neighbors_kept']:.1%}, global structure {scores['global_structure']:.3f}"
    )
