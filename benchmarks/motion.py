"""How far links and smear can be trusted, on real crops set falling."""

from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np

from benchmarks.falling import Fall, Scene
from benchmarks.figures import Figure, report
from benchmarks.material import SEED
from benchmarks.scoring import overlap
from rigd.classifier.model import load_model
from rigd.pipeline.steps import Pipeline
from rigd.settings import Settings

SURE = 3  # log odds
SNOW, FAST = Fall("snowflake", 400), Fall("graupel", 1200, speeds_m_s=(3, 5))
SCENES = {
    "rain": Scene([Fall("raindrop", 2000, (1, 5))], SEED),
    "graupel at 3–5 m/s among snow": Scene([SNOW, FAST], SEED, per_frame=8),
    "the same, blurred by 2 px": Scene([SNOW, FAST], SEED, per_frame=8, blur_px=(2, 2)),
    "the same, with no smear": Scene([SNOW, FAST], SEED, per_frame=8, smear=False),
    "100 small flakes a frame": Scene([Fall("snowflake", 2000, (0, 4))], SEED, per_frame=100),
    "250 fps": Scene([Fall("snowflake", 150)], SEED, per_frame=10, fps=250),
    "slow flakes in gusts": Scene(
        [Fall("snowflake", 200, speed_factor=0.4)], SEED, per_frame=8, gust_m_s=0.6, spin_rad_s=3
    ),
}


def rows_with_truth(scene):
    """Each stored row that overlaps a particle, with the one that it overlaps best."""
    pipeline, shown = Pipeline(Settings(), load_model(None)), []
    for frame, sightings in scene.frames_with_sightings():
        pipeline.feed(frame)
        shown.append(sightings)
    pipeline.flush()
    for row in (SimpleNamespace(**row) for row in pipeline.take_batch().particles):
        share, particle = max(
            ((overlap(row, s.box), s.particle) for s in shown[row.frame]), default=(0, 0)
        )
        if share:
            yield row, scene.truth[particle]


def measure() -> Iterator[Figure]:
    for name, scene in SCENES.items():
        pairs, before, speeds = list(rows_with_truth(scene)), {}, []
        for row, fallen in pairs:
            if row.fall_speed_m_s is not None:
                speeds.append((row.link_odds >= SURE, before.get(row.track) != fallen))
            before[row.track] = fallen
        sure, wrong = np.array(speeds, bool).reshape(-1, 2).T
        yield Figure(
            f"Wrong speeds, {name}",
            f"{sum(wrong & sure)} of {sum(sure)} with log odds of {SURE} or more,"
            f" and {sum(wrong & ~sure)} of {sum(~sure)} others, in {len(before)} tracks",
        )
        smears = [(r.smear_px, f.speed_m_s) for r, f in pairs if r.smear_px and f.speed_m_s > 3]
        if smears:
            smear_px, speed_m_s = np.transpose(smears)
            found = f"{smear_px.mean():.1f} px for {speed_m_s.mean():.1f} m/s"
            yield Figure(
                f"Smear, {name}", f"{found}, σ {np.std(smear_px - scene.smear * speed_m_s):.1f} px"
            )


if __name__ == "__main__":
    report(measure())
