"""The command that renders test material."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from rigd.cli.output import note, progress
from rigd.errors import RigdError

commands = typer.Typer()

PIXELS_PER_PARTICLE = 400  # any denser, and a frame is solid white


@commands.command()
def simulate(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    frames: Annotated[int, Option(min=1, max=999_999, help="Length of the recording.")] = 90,
    crops: Annotated[
        int | None,
        Option(min=2, max=999_999, help="Write this many labelled crops instead of a recording."),
    ] = None,
    hours: Annotated[
        int | None,
        Option(
            min=1,
            max=1000,
            help="Write this many hours at a frame a minute,"
            " with radar.csv and gauge.csv that hold planted Z-R relations.",
        ),
    ] = None,
    burst: Annotated[
        int | None, Option(min=1, max=1000, help="With --hours: frames a minute. [default: 1]")
    ] = None,
    rain_hours: Annotated[
        int | None, Option(min=0, help="With --hours: so many of them are rain. [default: 0]")
    ] = None,
    radar_scatter: Annotated[
        float | None, Option(min=0, max=10, help="With --hours: in dB. [default: 0.4]")
    ] = None,
    gauge_scatter: Annotated[
        float | None, Option(min=0, max=10, help="With --hours: in dB. [default: 0.4]")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same files.")] = 0,
    width: Annotated[int, Option(min=64, max=8192, help="Of a frame, in pixels.")] = 1280,
    height: Annotated[int, Option(min=64, max=8192, help="Of a frame, in pixels.")] = 960,
    fps: Annotated[float, Option(min=0.01, max=10_000, help="Frames a second.")] = 30,
    particles: Annotated[float, Option(min=0, max=1000, help="Mean number in a frame.")] = 10,
    graupel_share: Annotated[float, Option(min=0, max=1, help="Of the snow in the air.")] = 0.3,
    rain_share: Annotated[float, Option(min=0, max=1, help="Of all in the air.")] = 0,
    drops: Annotated[
        Literal["glare", "disc"], Option(help="How rain shows: under lamps, or in diffuse light.")
    ] = "glare",
    blowing: Annotated[
        float, Option(min=0, max=1000, help="Mean number of grains of blowing snow, besides.")
    ] = 0,
    mass_factor: Annotated[
        float, Option(min=0.1, max=10, help="Snow weighs this many times its law's mass.")
    ] = 1,
    altitude: Annotated[float, Option(min=-500, max=9000, help="In m, for the air's density.")] = 0,
    wind: Annotated[float, Option(min=-50, max=50, help="To the right, in m/s.")] = 0,
    gain: Annotated[float, Option(min=0, max=100, help="0.3 is dim; 2 saturates.")] = 1,
    noise: Annotated[float, Option(min=0, max=100, help="Sigma, in grey levels.")] = 2,
    roof: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Spoil the recording: icicle, frost, moth, interlaced..."),
    ] = None,
    start: Annotated[
        str, Option(metavar="TIME", help="Of the first frame (ISO 8601).")
    ] = "2027-01-15T08:00:00Z",
) -> None:
    """Render a recording, or labelled crops, with truth."""
    from rigd.classes import SNOW_LABELS
    from rigd.records import CROP_MARGIN_PX
    from rigd.simulation.campaign import Campaign, render_campaign, write_readings
    from rigd.simulation.folders import write_crops, write_frames, write_recording
    from rigd.simulation.roofs import ROOFS, on_roof
    from rigd.simulation.specimens import specimens
    from rigd.simulation.storm import DROP_LOOKS, Storm, render
    from rigd.times import parse_time

    if crops and hours:
        raise RigdError("--crops and --hours ask for different things: give one of them")
    plan: dict[str, Any] = {"burst": burst, "rain_hours": rain_hours}
    plan |= {"radar_scatter_db": radar_scatter, "gauge_scatter_db": gauge_scatter}
    if (plan := {name: value for name, value in plan.items() if value is not None}) and not hours:
        raise RigdError("--burst, --rain-hours and the instruments' scatter need --hours")
    if roof and (crops or hours):
        raise RigdError("--roof spoils a plain recording: leave out --crops and --hours")
    if unknown := set(roof or ()) - set(ROOFS):
        raise RigdError(f"there is no roof {unknown.pop()!r}: choose from {', '.join(ROOFS)}")
    if crops:
        write_crops(folder, progress(specimens(crops, seed, CROP_MARGIN_PX), "Rendering", crops))
        note(f"Wrote {crops} crops to {folder}.")
        return
    if particles + blowing > (most := width * height // PIXELS_PER_PARTICLE):
        raise RigdError(f"a {width}×{height} frame holds {most} particles at most: give fewer")
    storm = Storm(
        seed,
        width,
        height,
        fps,
        start_us=parse_time(start),
        particles_per_frame=particles,
        graupel_share=graupel_share,
        rain_share=rain_share,
        blowing_per_frame=blowing,
        mass_factors=dict.fromkeys(SNOW_LABELS, mass_factor),
        drop_look=DROP_LOOKS[drops],
        altitude_m=altitude,
        wind_m_s=wind,
        gain=gain,
        noise=0 if roof else noise,
    )
    if hours:
        campaign = Campaign(storm, hours, **plan)
        count = campaign.minutes * campaign.burst
        write_recording(folder, progress(render_campaign(campaign), "Rendering", count))
        write_readings(folder, campaign, campaign.draws())
        note(f"Wrote {count} frames, their truth, radar.csv, gauge.csv and rigd.toml to {folder}.")
        return
    if roof:
        clean = (frame for frame, _ in progress(render(storm, frames), "Rendering", frames))
        count = write_frames(folder, on_roof(clean, roof, seed, noise))
        note(f"Wrote {count} frames and frames.csv to {folder}.")
        return
    write_recording(folder, progress(render(storm, frames), "Rendering", frames))
    note(f"Wrote {frames} frames, frames.csv and truth.csv to {folder}.")
