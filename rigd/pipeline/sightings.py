"""What is stored of a particle: its row of `particles`, and its picture."""

from rigd.classes import Flag
from rigd.records import CROP_MARGIN_PX, Frame, Particle
from rigd.settings import OpticsSettings
from rigd.store.batch import Crop, SightingRow
from rigd.vision.boxes import grown, region
from rigd.vision.shape import shape
from rigd.vision.track import Link
from rigd.vision.view import View

# Of a whole particle only: the border gives a cut one an edge that is not its own.
WHOLE_COLUMNS = "smear_px", "smear_error_px", "aspect_ratio", "orientation_deg", "complexity"


def row_of(
    particle: Particle, link: Link, number: int, frame: Frame, view: View, optics: OpticsSettings
) -> SightingRow:
    """Every column but the classifier's."""
    pixel_mm2 = round(optics.pixel_mm**2, 15)  # 0.1 squared is to be 0.01
    assert view.visibility
    room = max(1, view.visibility.room_px(particle.box.width, particle.box.height))
    above, below = view.visibility.blind_rows(particle.box)
    whole = dict.fromkeys(WHOLE_COLUMNS)
    if not particle.flags & Flag.CUT.value:
        smear = _to_hundredths(particle.smear_px), _to_hundredths(particle.smear_error_px)
        values = *smear, *shape(particle.cutout.mask)
        whole = dict(zip(WHOLE_COLUMNS, values, strict=True))
    if view.preparer.kind.interlaced:  # the rows that were filled in hide the smear
        whole.update(smear_px=None, smear_error_px=None)
    return {
        "frame": number,
        "time_us": frame.time_us,
        **particle.box._asdict(),
        "pixel_count": particle.pixel_count,
        "area_mm2": particle.pixel_count * pixel_mm2,
        "max_dimension_mm": particle.max_dimension_px * optics.pixel_mm,
        "volume_m3": room * pixel_mm2 * optics.depth_mm * 1e-9,
        "blind_above_px": above,
        "blind_below_px": below,
        "sharpness": particle.sharpness,
        "flags": particle.flags,
        **whole,
        **link._asdict(),
        "link_odds": _to_hundredths(link.link_odds),
    }


def _to_hundredths(value: float | None) -> float | None:
    """The last digits of a compiled sum depend on the processor, and on what was cached."""
    return None if value is None else round(value, 2)


def crop_of(particle: Particle, frame: Frame) -> Crop:
    """The frame's own pixels around the particle, copied so that the frame can go."""
    box = grown(particle.box, CROP_MARGIN_PX, frame.pixels.shape)
    return Crop(box.x, box.y, frame.pixels[region(box)].copy())
