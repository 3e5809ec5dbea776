"""Report pictures of a labelled set's fakes, which are marked as synthetic as swaps' are."""

from ..results.pictures import report_picture
from .batch import Sample
from .thumbnails import Thumbnail

FAKE_JPEG = "report thumbnail of a fake"


class FakeThumbnail(Thumbnail):
    def _take(self, sample: Sample) -> bytes:
        assert sample.face is not None and sample.pixels is not None
        return report_picture(sample.pixels, sample.face.box, synthetic=True)
