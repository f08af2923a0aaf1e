"""What can be wrong with a picture, in the operator's words, each with its cure."""

from rigd.records import Trouble

ADVICE = {
    Trouble.DARK: "the view has gone dark: check the lamps and the window",
    Trouble.WASHED_OUT: "the view is washed out: check for frost and stray light, or set"
    ' vision.polarity = "dark" if the camera is backlit',
    Trouble.FROZEN: "the camera is frozen, and sends one picture again and again: restart it",
    Trouble.FLOODED: "the light has jumped, or something large is in view: look at the picture",
    Trouble.OBSCURED: "frost or an object hides part of the view: clean the window",
    Trouble.RESTLESS: "something keeps moving in one place, such as an icicle, a thread or a"
    " burnt-in clock, and that place is left out: remove it",
    Trouble.FLICKER: "the lamps flicker, and the bands are levelled: run them on direct current",
    Trouble.REPEATS: "frames come more than once, and each counts once: record at the camera's"
    " own rate",
    Trouble.INTERLACED: "the video is interlaced, and one field of each frame is used: choose"
    " progressive scan if the camera has it",
}


def advice(troubles: Trouble) -> list[str]:
    return [ADVICE[trouble] for trouble in troubles if trouble in ADVICE]


class Unusable(Exception):
    """The frame says nothing about snow."""

    def __init__(self, trouble: Trouble, reason: str | None = None) -> None:
        super().__init__(reason or ADVICE[trouble])
        self.trouble = trouble
