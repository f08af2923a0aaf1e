"""What a netCDF file says of each variable and of itself, in the terms of the CF conventions."""

import json
from typing import Any

import numpy as np

from rigd import __version__
from rigd.classes import COUNTED_AS, LABELS
from rigd.records import Trouble
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.exclusions import read_exclusions
from rigd.store.runs import read_model_changes, read_runs
from rigd.times import Span, format_time, now_us
from rigd.weather.drag import air_at
from rigd.weather.precipitation import Precipitation
from rigd.weather.series import PARTICLE_COLUMNS
from rigd.weather.spectra import PREFIXES

Attributes = dict[str, Any]

_BY_LAWS = "Not measured: derived from size by the laws in the global attribute 'laws'."
_BY_SPEEDS = "From size, area and fall speed (Heymsfield and Westbrook 2010), unless from_laws."
_RATE, _ZE = "lwe_precipitation_rate", "equivalent_reflectivity_factor"

# Each has its units and long name.
_PLAIN = {
    "frames": ("1", "frames analysed"),
    "observed_s": ("s", "time that the analysed frames cover"),
    "not_falling_tracks": ("1", "tracks that were left out, as they did not fall"),
    "graupel_share": ("1", "graupel's share of the snow particles"),
    "graupel_mass_share": ("1", "graupel's share of the snow's mass flux"),
    "snapshots": ("1", "1 if frames were too far apart to follow particles"),
    "clear_share": ("1", "share of the view in which snow would have been seen"),
}
# These come for each class too. CF's standard name, where it has one, is the total's.
_QUANTITIES = {
    "concentration_m3": ("m-3", "number concentration", "", ""),
    "number_density_m3_mm": ("m-3 mm-1", "size distribution N(D)", "", ""),
    "mean_size_mm": ("mm", "mean maximum dimension", "", ""),
    "dm_mm": ("mm", "ratio of the fourth to the third moment of N(D)", "", ""),
    "d0_mm": ("mm", "median volume diameter", "", ""),
    "n0_m3_mm": ("m-3 mm-1", "intercept of the exponential fitted to N(D)", "", ""),
    "lambda_per_mm": ("mm-1", "slope of the exponential fitted to N(D)", "", ""),
    "rate_mm_h": ("mm h-1", "liquid-equivalent rate", _RATE, _BY_SPEEDS),
    "iwc_g_m3": ("g m-3", "water content", "", _BY_SPEEDS),
    "density_kg_m3": ("kg m-3", "mass over the volume of the enclosing spheres", "", _BY_SPEEDS),
    "ze_dbz": ("dBZ", "reflectivity at the radar's frequency", _ZE, _BY_SPEEDS),
    "from_laws": ("1", "1 if most of the rate rests on the laws, for want of speeds", "", ""),
    "law_iwc_g_m3": ("g m-3", "water content", "", _BY_LAWS),
    "law_rate_mm_h": ("mm h-1", "liquid-equivalent rate", _RATE, _BY_LAWS),
    "law_ze_dbz": ("dBZ", "Rayleigh reflectivity", _ZE, _BY_LAWS),
    "law_ze_unfitted_share": ("1", "share of Ze from outside the laws' fitted sizes", "", _BY_LAWS),
}


def variable_attributes() -> dict[str, Attributes]:
    """For each column of the series, and each size distribution."""
    plain = dict(_PLAIN)
    for name, particles in zip(COUNTED_AS, PARTICLE_COLUMNS, strict=True):
        plain[particles] = ("1", f"{name} particles that fell through the view, estimated")
        plain[f"{name}_sightings"] = ("1", f"sightings of {name} particles")
        plain[f"{name}_tracks"] = ("1", f"tracks that are likeliest to be {name}")
    for label in LABELS:
        for quantity, unit, units in (("speed", "m_s", "m s-1"), ("mass", "mg", "mg")):
            plain[f"{label}_{quantity}_{unit}"] = (units, f"fitted {label} {quantity} at 1 mm")
            plain[f"{label}_{quantity}_exponent"] = (
                "1",
                f"exponent of the fitted {label} {quantity}",
            )
    found: dict[str, Attributes] = {
        name: {"units": units, "long_name": text} for name, (units, text) in plain.items()
    }
    for name, (units, text, standard_name, comment) in _QUANTITIES.items():
        for prefix, which in zip(PREFIXES, ("all", *COUNTED_AS), strict=True):
            found[prefix + name] = {"units": units, "long_name": f"{text}, {which} particles"}
            found[prefix + name] |= {"comment": comment} if comment else {}
        if standard_name:
            found[name] |= {"standard_name": standard_name, "ancillary_variables": "troubles"}
    found["precipitation"] = {
        "long_name": "kind of precipitation",
        "flag_values": np.arange(len(Precipitation), dtype=np.int32),
        "flag_meanings": " ".join(kind.name.lower() for kind in Precipitation),
    }
    found["troubles"] = {
        "standard_name": "status_flag",
        "long_name": "what was wrong with the view, the camera or the clock",
        "flag_masks": np.array(list(Trouble), np.int32),
        "flag_meanings": " ".join(str(trouble.name).lower() for trouble in Trouble),
    }
    return found


def global_attributes(database: Database, settings: Settings, span: Span) -> Attributes:
    """Enough to tell later what made these numbers."""
    with database.read() as connection:
        runs, model_changes = read_runs(connection, span), read_model_changes(connection)
        excluded = [
            {"since": format_time(since_us), "until": format_time(until_us), "reason": reason}
            for _, since_us, until_us, reason in read_exclusions(connection, span)
        ]
    for run in runs:
        run["settings"] = json.loads(str(run["settings"]))
    site = settings.site
    stated = {
        "institution": site.institution,
        "contact": site.contact,
        "license": site.licence,
        "radar_frequency_ghz": settings.radar.frequency_ghz,
    }
    return {
        "Conventions": "CF-1.11",
        "title": "Snowflakes, graupel and rain, counted and weighed",
        "source": f"roof-top snow camera, rigd {__version__}",
        "history": f"{format_time(now_us())} rigd {__version__} read {database.path.name}",
        "comment": "Size is the maximum dimension. A time that is absent was not observed.",
        **{name: value for name, value in stated.items() if value},
        "air_density_kg_m3": round(air_at(site.altitude_m or 0).density_kg_m3, 4),
        "laws": settings.model_dump_json(include=set(settings.laws)),
        "runs": json.dumps(runs),
        "model_changes": json.dumps(model_changes),
        "exclusions": json.dumps(excluded),
    }


def position(settings: Settings) -> dict[str, tuple[float, Attributes]]:
    """The site's scalar coordinates, as far as the settings give them."""
    site = settings.site
    given = {
        "latitude": (site.latitude, {"units": "degrees_north"}),
        "longitude": (site.longitude, {"units": "degrees_east"}),
        "altitude": (site.altitude_m, {"units": "m", "positive": "up"}),
    }
    return {
        name: (value, {"standard_name": name, "long_name": f"{name} of the camera", **attributes})
        for name, (value, attributes) in given.items()
        if value is not None
    }
