"""Commands for setting up a camera."""

import math
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from rigd.cli.options import ConfigOption, DbOption, Format, FormatOption, settings_from
from rigd.cli.output import note, print_json, print_rows, progress
from rigd.errors import RigdError

if TYPE_CHECKING:
    from rigd.calibration.scale import Calibration

commands = typer.Typer()

RECORD_S = 10


@commands.command()
def check(
    config: ConfigOption = None, db: DbOption = None, output_format: FormatOption = Format.TABLE
) -> None:
    """Try the camera, the view, the disk and the model. Exits 1 if there is a problem."""
    settings = settings_from(config, db)

    from rigd.daemon.health.checkup import check_up
    from rigd.daemon.health.finding import Finding

    findings = check_up(settings)
    print_rows((finding._asdict() for finding in findings), Finding._fields, output_format)
    if problems := [finding.detail for finding in findings if finding.result == "problem"]:
        raise RigdError("; also, ".join(problems))


@commands.command()
def record(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    seconds: Annotated[
        float | None,
        Option(metavar="N", help=f"How long. [default: {RECORD_S}, unless --frames is given]"),
    ] = None,
    frames: Annotated[int | None, Option(metavar="N", min=1, help="How many to save.")] = None,
    config: ConfigOption = None,
) -> None:
    """Save the camera's raw frames for `rigd replay`. Ctrl-C ends it early."""
    if seconds is not None and not seconds > 0:
        raise RigdError(f"--seconds {seconds:g} is no duration: give a number above 0")
    settings = settings_from(config)

    from rigd.daemon.capture import recorder

    recorded = recorder.record(folder, settings, frames, seconds or (None if frames else RECORD_S))
    note(f"{folder}: {recorded}")


@commands.command()
def calibrate(
    path: Annotated[Path, Argument(help="A recording of falling beads, as from `rigd record`.")],
    bead_mm: Annotated[
        list[float], Option(metavar="N", help="The beads' diameter. Repeat it for each size.")
    ],
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the size errors and the focus here.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the plot if it exists.")] = False,
    config: ConfigOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Measure the pixel size, the size error and the spread of focus, from beads of known size."""
    if not all(0 < size < math.inf for size in bead_mm):
        raise RigdError("--bead-mm takes a diameter in mm, above 0")
    settings = settings_from(config)

    from rigd.calibration import beads, scale
    from rigd.destination import FIGURE_SUFFIXES, new_file
    from rigd.recordings.recording import Recording

    with ExitStack() as stack:
        target = plot and stack.enter_context(new_file(plot, FIGURE_SUFFIXES, force))
        recording = stack.enter_context(
            closing(Recording(path, bit_depth=settings.camera.bit_depth))
        )
        sightings = beads.find_beads(
            recording, settings.vision.masks_px, lambda order: progress(order, "Measuring beads")
        )
        calibration = scale.calibrate(sightings, bead_mm)
        if target:
            from rigd.plots.calibration import draw_calibration

            draw_calibration(calibration).savefig(target)
    if left_out := [f"{count} {why}" for why, count in sightings.left_out.most_common()]:
        note(f"left out: {'; '.join(left_out)}")
    _print_calibration(calibration, settings.optics.pixel_mm, output_format)


def _print_calibration(calibration: "Calibration", set_mm: float, output_format: Format) -> None:
    import numpy as np

    sharp_px, usual_px, soft_px = np.percentile(calibration.blur_px, (10, 50, 90)).tolist()
    sizes = [size._asdict() for size in calibration.by_size()]
    pixel_mm, error_percent = calibration.pixel_mm, calibration.standard_error_percent
    scale = {"pixel_mm": pixel_mm, "standard_error_percent": error_percent}
    if output_format is Format.JSON:
        blur_px = {"p10": sharp_px, "median": usual_px, "p90": soft_px}
        print_json(scale | {"blur_px": blur_px, "sizes": sizes})
        return
    if output_format is Format.CSV:
        print_rows([size | scale for size in sizes], [*sizes[0], *scale], output_format)
        return
    print_rows(sizes, list(sizes[0]), output_format)
    print(
        f"\nBlur: σ = {usual_px:.2f} px;"
        f" four sightings in five have {sharp_px:.2f} to {soft_px:.2f}."
        f"\nA pixel is {pixel_mm:.4g} mm,"
        f" {pixel_mm / set_mm - 1:+.1%} from the {set_mm:g} in force."
        f"\nThe sightings' scatter leaves ± {error_percent:.2f}%, to which the fit adds up to 1%."
        " For the settings:"
        f"\n\n[optics]\npixel_mm = {pixel_mm:.4g}"
    )
