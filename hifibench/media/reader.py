"""Reading a list of frames, with one pass through each video."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from .failures import Missing, Unreadable
from .frames import Frame, MediaFile
from .images import decode_image
from .videos import Decoded, decode_frames


def read_frames(frames: Sequence[Frame]) -> Iterator[Decoded]:
    """Distinct frames, in the order given. One that its video passes early is held until then."""
    wanted: dict[MediaFile, set[int]] = defaultdict(set)
    for frame in frames:
        if frame.file.is_video:
            wanted[frame.file].add(frame.index or 0)
    videos = {file: decode_frames(file.open, tuple(numbers)) for file, numbers in wanted.items()}
    passed: dict[tuple[MediaFile, int], Decoded] = {}
    for frame in frames:
        file, index = frame.file, frame.index or 0
        if file not in wanted:
            yield _image(file)
            continue
        while (file, index) not in passed:
            number, passed_frame = next(videos[file])
            passed[file, number] = passed_frame
            wanted[file].remove(number)
            if not wanted[file]:
                del videos[file]  # which closes it
        yield passed.pop((file, index))


def _image(file: MediaFile) -> Decoded:
    try:
        with file.open() as stream:
            return decode_image(stream)
    except FileNotFoundError:
        return Missing("no such file")
    except (PermissionError, IsADirectoryError) as error:
        return Unreadable(error.strerror)
    except Unreadable as error:
        return error
