"""What is stored of a particle: its row of `particles`, and its picture."""

from rigd.classes import Flag
from rigd.recordings.png import scanlines
from rigd.records import CROP_MARGIN_PX, Frame, Particle
from rigd.settings import OpticsSettings
from rigd.store.batch import Crop, SightingRow
from rigd.vision.boxes import grown, region
from rigd.vision.shape import shape
from rigd.vision.track import Link
from rigd.vision.view import View

_CUT = Flag.CUT.value


def row_of(
    particle: Particle, link: Link, number: int, frame: Frame, view: View, optics: OpticsSettings
) -> SightingRow:
    """Every column but the ids. The classifier's are filled in later."""
    pixel_mm2 = round(optics.pixel_mm**2, 15)  # 0.1 squared is to be 0.01
    assert view.visibility
    x, y, width, height = particle.box
    room = max(1, view.visibility.room_px(width, height))
    above, below = view.visibility.blind_rows(particle.box)
    is_whole = not particle.flags & _CUT  # the border gives a cut one an edge that is not its own
    has_smear = is_whole and not view.preparer.kind.interlaced  # filled-in rows hide it
    aspect_ratio, orientation, complexity = shape(particle.cutout.mask) if is_whole else [None] * 3
    return {
        "frame": number,
        "time_us": frame.time_us,
        "x": x,
        "y": y,
        "width": width,
        "height": height,
        "pixel_count": particle.pixel_count,
        "area_mm2": particle.pixel_count * pixel_mm2,
        "max_dimension_mm": particle.max_dimension_px * optics.pixel_mm,
        "volume_m3": room * pixel_mm2 * optics.depth_mm * 1e-9,
        "blind_above_px": above,
        "blind_below_px": below,
        "sharpness": particle.sharpness,
        "flags": particle.flags,
        "smear_px": _to_hundredths(particle.smear_px) if has_smear else None,
        "smear_error_px": _to_hundredths(particle.smear_error_px) if has_smear else None,
        "aspect_ratio": aspect_ratio,
        "orientation_deg": orientation,
        "complexity": complexity,
        "track": link.track,
        "step": link.step,
        "link_odds": None if link.link_odds is None else _to_hundredths(link.link_odds),
        "drift_m_s": link.drift_m_s,
        "fall_speed_m_s": link.fall_speed_m_s,
        "descriptor": None,
        "label": None,
        "confidence": None,
        "likelihoods": None,
    }


def _to_hundredths(value: float) -> float:
    """The last digits of a compiled sum depend on the processor, and on what was cached."""
    return round(value, 2)


def crop_of(particle: Particle, frame: Frame) -> Crop:
    """The frame's own pixels around the particle, copied so that the frame can go."""
    box = grown(particle.box, CROP_MARGIN_PX, frame.pixels.shape)
    return Crop(box.x, box.y, scanlines(frame.pixels[region(box)]))
