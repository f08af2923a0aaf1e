import numpy as np
import pytest

from rigd.errors import RigdError
from rigd.simulation.campaign import RAIN, Campaign, render_campaign
from rigd.simulation.storm import DEPTH_MM, Storm

STORM = Storm(width=160, height=120, particles_per_frame=3)


def test_the_particles_weigh_what_the_gauge_catches_in_snow_and_in_rain():
    campaign = Campaign(STORM, hours=3, rain_hours=1)
    frames = [truths for _, truths in render_campaign(campaign)]
    seen = np.array([sum(t.rate_mm_h for t in truths) for truths in frames])
    seen, (_, rate) = seen * DEPTH_MM / campaign.depth_mm, campaign.truth()
    assert seen.sum() == pytest.approx(rate.sum(), rel=0.25)
    assert np.corrcoef(seen.reshape(-1, 5).mean(1), rate.reshape(-1, 5).mean(1))[0, 1] > 0.7
    assert [weather is RAIN for weather in campaign.weathers()] == [0] * 60 + [1] * 60 + [0] * 60
    assert {truth.label for truths in frames[60:120] for truth in truths} == {"raindrop"}


def test_each_instrument_scatters_as_asked():
    _, radar_db, gauge_db = Campaign(STORM, 200, radar_scatter_db=3, gauge_scatter_db=1).draws()
    assert (radar_db.std(), gauge_db.std()) == pytest.approx((3, 1), rel=0.08)


@pytest.mark.parametrize("plan", [{"rain_hours": 3}, {"burst": 1900}, {"radar_scatter_db": np.nan}])
def test_an_impossible_plan_is_refused(plan):
    with pytest.raises(RigdError):
        Campaign(STORM, 2, **plan)
