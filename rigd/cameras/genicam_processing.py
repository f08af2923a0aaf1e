"""Switching off whatever in a GenICam camera stands between the light and a free-running stream.

Sizes, textures and counts all assume that grey level is proportional to light, that a pixel
knows nothing of its neighbours, and that neither changes during a run.
"""

from collections.abc import Collection
from typing import NamedTuple

from genicam import genapi

from rigd.cameras.genicam_features import Features, Value


class Effect(NamedTuple):
    """Something that a camera can do to its pictures.

    `off` lists features that each put an end to it, by the names that makers use. They are tried
    in order until one holds, so a switch comes before the amount that it makes irrelevant.
    """

    name: str
    off: tuple[tuple[str, Value], ...]
    selector: str | None = None  # where the camera has several of them


EFFECTS = (
    Effect("trigger", (("TriggerMode", "Off"),), "TriggerSelector"),
    # A gamma that takes only whole numbers is in hundredths.
    Effect(
        "gamma", (("GammaEnable", False), ("GammaEnabled", False), ("Gamma", 1.0), ("Gamma", 100))
    ),
    Effect("look-up table", (("LUTEnable", False), ("LUTMode", "Off")), "LUTSelector"),
    Effect("contrast", (("ContrastEnable", False), ("BslContrast", 0))),
    Effect("brightness curve", (("BslBrightness", 0),)),
    Effect(
        "high dynamic range", (("pgrHDRModeEnabled", False), ("IMX174HardwareWDREnable", False))
    ),
    Effect("convolution", (("ConvolutionMode", "Off"),)),
    Effect(
        "sharpening",
        (
            ("SharpeningEnable", False),
            ("SharpnessEnable", False),
            ("SharpnessEnabled", False),
            ("SharpnessMode", "Off"),
            ("ConvolutionMode", "Off"),
            ("PgiMode", "Off"),
            ("SharpnessEnhancement", 1),
            ("SharpnessEnhancementAbs", 1),
            ("BslSharpnessEnhancement", 1),
            ("Sharpness", 0),
        ),
    ),
    Effect(
        "noise reduction",
        (
            ("NoiseReductionMode", "Off"),
            ("PgiMode", "Off"),
            ("NoiseReduction", 0),
            ("NoiseReductionAbs", 0),
            ("BslNoiseReduction", 0),
        ),
    ),
    Effect(
        "test pattern",
        (("TestPattern", "Off"), ("TestImageSelector", "Off")),
        "TestPatternGeneratorSelector",
    ),
    Effect(
        "rolling shutter",
        (
            ("SensorShutterMode", "Global"),
            ("SensorShutterMode", "GlobalShutter"),
            ("ShutterMode", "Global"),
        ),
    ),
    Effect("multiple regions", (("BslMultipleROIRowsEnable", False),)),
    Effect("compression", (("ImageCompressionMode", "Off"),)),
    Effect("chunk data", (("ChunkModeActive", False),)),
    Effect("stream hold", (("StreamHoldEnable", "Off"),)),
    Effect("swapped bytes", (("pgrPixelBigEndian", False),)),
)


def switch_off(features: Features, spared: Collection[str]) -> None:
    """Switch off every automatic control and effect, but for those with a feature in `spared`."""
    controls = [name for name in _automatic_controls(features) if name not in spared]
    _set_to_manual(features, controls)
    for effect in EFFECTS:
        if not any(name in spared for name, _ in effect.off):
            for _ in features.each(effect.selector):
                any(features.offer(name, value) for name, value in effect.off)
    _set_to_manual(features, controls)  # an effect locks some of them, and its absence others


def still_on(features: Features) -> list[str]:
    """The automatic controls and effects that the camera reports as on, in words."""
    found = [name for name in _automatic_controls(features) if is_automatic(features, name)]
    for effect in EFFECTS:
        for entry in features.each(effect.selector):
            held = {name: features.read(name) for name, _ in effect.off}
            told = [f"{name} = {value}" for name, value in held.items() if value is not None]
            if told and not any(features.holds(name, value) for name, value in effect.off):
                found.append(f"{entry} {effect.name} ({', '.join(told)})".lstrip())
    return found


def is_automatic(features: Features, name: str) -> bool:
    """Whether a control such as GainAuto is on, and the feature that it steers is in use."""
    is_idle = any(
        features.holds(name.removesuffix("Auto") + switch, False)
        for switch in ("Enable", "Enabled")
    )
    return features.read(name) not in (None, False, "Off") and not is_idle


def _set_to_manual(features: Features, controls: list[str]) -> None:
    for name in controls:
        features.offer(name, "Off")


def _automatic_controls(features: Features) -> list[str]:
    """The standard names each after what it steers, as in GainAuto, and makers follow suit."""
    named = (name for name in features.names() if name.endswith("Auto"))
    return [
        name
        for name in named
        if isinstance(features.nodes.get_node(name), genapi.IEnumeration | genapi.IBoolean)
        and not name.startswith(("Gev", "Device"))  # those steer the link, not the picture
    ]
