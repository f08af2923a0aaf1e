"""What each mark of an event means."""

from rigd.records import Trouble
from rigd.weather.precipitation import Precipitation

GOING = "still going"

_TROUBLES = {
    Trouble.DOUBTFUL_CLOCK: "The clock may have been wrong, and the times with it.",
    Trouble.DARK: "Some frames were dark, and count as not observed.",
    Trouble.WASHED_OUT: "Some frames were washed out, and count as not observed.",
    Trouble.FROZEN: "The camera sent one picture again and again. That time was not observed.",
    Trouble.FLOODED: "The light jumped, or something large was in view. Those frames are left out.",
    Trouble.UNREADABLE: "Some frames could not be read, and count as not observed.",
    Trouble.OBSCURED: "Frost or an object hid part of the view, which is left out.",
    Trouble.RESTLESS: "Something kept moving in one place, which is left out.",
    Trouble.FLICKER: "The lamps flickered, and the bands were levelled.",
    Trouble.REPEATS: "Frames came more than once, and each counts once.",
    Trouble.INTERLACED: "The video was interlaced, and one field of each frame was used.",
}

MEANINGS: dict[str, str] = {
    GOING: "It has not been dry for long enough to end it, so its figures may grow.",
    Precipitation.RAIN: "Nearly all of it was rain.",
    Precipitation.MIXED: "Rain fell with the snow, or in part of the event.",
    Precipitation.BLOWING_SNOW: "Mostly fragments that the wind had lifted, not snowfall.",
    Precipitation.UNCLASSIFIED: "Nothing told the class of its particles.",
    **{str(trouble.name).lower().replace("_", " "): text for trouble, text in _TROUBLES.items()},
    "snapshots": "Frames were too far apart to follow particles, so only those seen are counted.",
    "from laws": "Too few speeds were measured, so most of the mass is assumed from size.",
    "short": "Under five minutes long, or under three wet minutes.",
    "open start": "The minute before it was not observed, so it may have begun earlier.",
    "open end": "The minute after it was not observed, so it may have gone on.",
}
