"""The set-up on real cameras' own descriptions, from states that a maker's viewer may leave."""

import functools
import gzip
import re

import pytest

from rigd.cameras.genicam_nodes import configure, frame_rate, summary
from rigd.cameras.protocol import CameraError
from rigd.settings import CameraSettings
from tests.cameras.descriptions import DescribedCamera

PROSILICA, MAKO, ALVIUM = "AVT_GC1380H", "AVT_Mako_G125B", "Allied_Vision_1800_U-811m"
BASLERS = ["Basler-acA1300-30gm", "Basler-acA1300-75gm"]
POINT_GREYS = ["FLIR_BFLY_PGE_13H2M", "PGR_GS3_U3_23S6M"]
BLACKFLY_S = "FLIR-BFS-PGE-13Y3M"
ALL = [PROSILICA, MAKO, ALVIUM, *BASLERS, BLACKFLY_S, *POINT_GREYS]
RAW_GAIN_ONLY = [PROSILICA, *BASLERS]

every_model = pytest.mark.parametrize("model", ALL)
described = functools.cache(DescribedCamera)


@pytest.fixture
def camera(model, real_data):
    camera = described(real_data / "cameras" / f"{model}.xml.gz")
    camera.power_cycle()
    return camera


def set_up(camera, **settings):
    configure(camera.nodes, CameraSettings(**settings))
    camera.inside.refresh()
    return summary(camera.nodes)


@every_model
def test_the_region_lies_in_the_middle_of_the_sensor(camera):
    camera.leave(OffsetX=400, OffsetY=400)
    line = set_up(camera)
    region = [camera.inside.read(name) for name in ("OffsetX", "OffsetY", "Width", "Height")]
    assert region == [40, 32, 1280, 960]
    assert line.startswith("1280x960 at 40,32 Mono8, 30 fps, exposure 100 us, gain 0")
    assert line.endswith("; fixed and linear")
    assert set_up(camera) == line


@every_model
def test_a_region_beyond_the_sensor_is_refused(camera):
    with pytest.raises(CameraError, match=r"camera\.height = 1028 is beyond .* to 1024"):
        set_up(camera, height=1028)


@pytest.mark.parametrize("model", POINT_GREYS)
def test_an_automatic_rate_behind_a_lock_is_set(camera):
    camera.leave(AcquisitionFrameRateEnabled=True, AcquisitionFrameRateAuto="Continuous")
    camera.leave(AcquisitionFrameRateEnabled=False)
    assert not camera.outside.writable("AcquisitionFrameRateAuto")
    set_up(camera)
    assert camera.inside.read("AcquisitionFrameRateAuto") == "Off"
    assert camera.inside.read("AcquisitionFrameRate") == 30


@every_model
def test_a_rate_that_the_firmware_ignores_is_refused(camera):
    before = frame_rate(camera.nodes)
    addresses = camera.addresses("AcquisitionFrameRate", "AcquisitionFrameRateAbs")
    camera.memory.on_write = lambda address, data: address not in addresses
    with pytest.raises(CameraError, match=f"camera.fps = 30, but the camera reports {before:g}"):
        set_up(camera)


@pytest.mark.parametrize("model", [PROSILICA, MAKO])
def test_a_rate_that_is_held_but_out_of_reach_is_shown(camera):
    camera.put("RegFixedIntervalLimit", 125_000)
    line = set_up(camera)
    assert ", 8 fps," in line
    assert line.endswith("caution: its link, region or exposure keeps it below 30 fps")


@every_model
def test_everything_automatic_is_switched_off(camera):
    camera.leave(GainRaw=10, Gain=10, GainAuto="Continuous", ExposureAuto="Continuous")
    assert "GainAuto is on" in summary(camera.nodes)
    line = set_up(camera, exposure_us="keep")
    assert camera.inside.read("GainAuto") == camera.inside.read("ExposureAuto") == "Off"
    assert " gain 0 " in line


@every_model
def test_an_automatic_gain_that_stays_on_is_refused(camera):
    camera.leave(GainAuto="Continuous")
    addresses = camera.addresses("GainAuto")
    camera.memory.on_write = lambda address, data: address not in addresses
    with pytest.raises(CameraError, match="keeps GainAuto on"):
        set_up(camera)
    assert "caution: GainAuto is on" in set_up(camera, features={"GainAuto": "Continuous"})


@every_model
def test_gamma_sharpening_and_tables_are_reported_and_switched_off(camera):
    switches = ["GammaEnable", "GammaEnabled", "SharpeningEnable", "SharpnessEnabled", "LUTEnable"]
    camera.leave(**dict.fromkeys(switches, True), Gamma=2, ConvolutionMode="CustomConvolution")
    before = summary(camera.nodes)
    assert "gamma (" in before
    assert "look-up table (" in before
    assert ("sharpening (" in before) == any(map(camera.has, [*switches[2:4], "ConvolutionMode"]))
    assert set_up(camera).endswith("; fixed and linear")
    assert not any(camera.outside.read(switch) for switch in switches)
    assert camera.outside.read("GammaEnable", "GammaEnabled") is False or camera.outside.holds(
        "Gamma", 1
    )
    assert camera.outside.read("ConvolutionMode") in (None, "Off")


@pytest.mark.parametrize("model", [model for model in ALL if model not in RAW_GAIN_ONLY])
def test_gain_is_set_in_db(camera):
    assert "gain 6 dB" in set_up(camera, gain_db=6)
    assert camera.inside.read("Gain") == pytest.approx(6, abs=0.01)


@pytest.mark.parametrize(
    ("model", "name", "lowest", "gain_db", "raw"),
    [
        (PROSILICA, "GC1380H", 0, 6, 6),
        (BASLERS[0], "acA1300-30gm", 300, 3.59, 400),  # these three are in Basler's manuals
        (BASLERS[0], "scA1390-17gm", 192, 12.1, 500),
        (BASLERS[0], "piA640-210gm", 0, 16.15, 450),
        (BASLERS[0], "acA1300-75gm", 136, 6.02, 272),
        (BASLERS[0], "acA1920-40gm", 0, 6, 60),
    ],
)
def test_a_gain_register_is_set_by_its_sensors_law(camera, name, lowest, gain_db, raw):
    camera.inside.write(camera.inside.nodes.DeviceModelName, name)
    camera.put("RegGainValueMin" if name == "GC1380H" else "GainRaw_InqMinFao_Reg", lowest)
    shown = re.search(rf"gain (\S+) dB \(raw {raw}\)", set_up(camera, gain_db=gain_db))
    assert float(shown[1]) == pytest.approx(gain_db, abs=0.06)
    assert camera.inside.read("GainRaw") == raw
    assert f"gain 0 dB (raw {lowest})" in set_up(camera, gain_raw=lowest)
    with pytest.raises(CameraError, match="gain_db = -3 is beyond this camera: choose 0 to"):
        set_up(camera, gain_db=-3)


@pytest.mark.parametrize("model", BASLERS)
def test_a_gain_register_of_unknown_worth_is_set_as_it_is(camera):
    with pytest.raises(CameraError, match=r"set camera\.gain_raw \(0 to 500\)"):
        set_up(camera, gain_db=6)
    assert "gain 300 (raw)" in set_up(camera, gain_raw=300)
    assert camera.inside.read("GainRaw") == 300


def choice(name, *entries):
    """A feature that stands at its last entry."""
    xml = (f'<EnumEntry Name="{e}"><Value>{n}</Value></EnumEntry>' for n, e in enumerate(entries))
    value = f"<Value>{len(entries) - 1}</Value>"
    return f'<Enumeration Name="{name}">{"".join(xml)}{value}</Enumeration>'


def test_features_are_set_in_the_forms_that_other_makers_give_them(real_data, tmp_path):
    others = {
        "Gain": '<Float Name="Gain"><Value>1</Value><Min>1</Min><Max>16</Max></Float>',
        "Gamma": '<Integer Name="Gamma"><Value>60</Value><Min>1</Min><Max>500</Max></Integer>',
        "TriggerMode": '<Boolean Name="TriggerMode"><Value>1</Value></Boolean>',
        "LUTSelector": '<Integer Name="LUTSelector"><Value>0</Value></Integer>',
        "LUTEnable": choice("LUTEnable", "Off", "On"),
        "AcquisitionFrameRateEnable": choice("AcquisitionFrameRateEnable", "On", "Off"),
        "BinningHorizontal": choice("BinningHorizontal", "X1", "X2"),
    }
    xml = gzip.decompress((real_data / "cameras" / f"{PROSILICA}.xml.gz").read_bytes())
    xml = re.sub(f'(?<=[">])({"|".join(others)})(?=["<])'.encode(), rb"Former\1", xml)
    end = "</RegisterDescription>"
    xml = xml.replace(end.encode(), "".join([*others.values(), end]).encode())
    (file := tmp_path / "other.xml.gz").write_bytes(gzip.compress(xml, 1))
    camera = DescribedCamera(file)
    line = set_up(camera, gain_db=12.04)
    assert line.endswith("gain 12 dB, BinningHorizontal X2; fixed and linear")
    held = [camera.outside.read(name) for name in others]
    assert held == [pytest.approx(4, abs=0.01), 100, False, 0, "Off", "On", "X2"]


@pytest.mark.parametrize("model", BASLERS[:1])
def test_an_exposure_between_the_cameras_steps_takes_the_nearest(camera):
    camera.put("ExposureTimeRaw_InqMinFao", 35)
    camera.put("ExposureTimeRaw_InqIncFao", 35)
    assert "exposure 105 us" in set_up(camera)


@every_model
def test_every_trigger_is_switched_off_whichever_is_selected(camera):
    triggers = camera.nodes.TriggerSelector.symbolics
    camera.leave(TriggerSelector="FrameStart", TriggerMode="On")
    camera.leave(TriggerSelector=next(name for name in triggers if name != "FrameStart"))
    assert "FrameStart trigger (" in summary(camera.nodes)
    set_up(camera)
    modes = [camera.outside.read("TriggerMode") for _ in camera.outside.each("TriggerSelector")]
    assert modes == ["Off"] * len(triggers)


@every_model
def test_a_camera_that_refuses_everything_while_it_streams_is_stopped_first(camera):
    stop, streaming = camera.addresses("AcquisitionStop"), [True]

    def firmware(address, data):
        if address in stop:
            streaming.clear()
        return not streaming

    camera.memory.on_write = firmware
    assert set_up(camera).startswith("1280x960 at 40,32 Mono8, 30 fps")


@pytest.mark.parametrize("model", [BLACKFLY_S])
def test_a_camera_whose_lock_stays_is_reset(camera, monkeypatch):
    monkeypatch.setattr("rigd.cameras.genicam_nodes.STOPPING_S", 0)
    camera.put("Width_Lck", 1)
    written = []
    camera.memory.on_write = lambda address, data: written.append(address)
    with pytest.raises(CameraError, match="it has been reset"):
        set_up(camera)
    assert written[-1] in camera.addresses("DeviceReset")


@pytest.mark.parametrize("model", [PROSILICA, MAKO, *BASLERS, BLACKFLY_S, POINT_GREYS[0]])
def test_jumbo_packets_that_cannot_be_tried_are_not_trusted(camera):
    camera.leave(GevSCPSPacketSize=8000)
    set_up(camera)
    assert 1490 < camera.inside.read("GevSCPSPacketSize") <= 1500


@pytest.mark.parametrize("model", [ALVIUM])
def test_a_top_rate_just_short_of_the_setting_will_do(camera):
    camera.put("RegAcquisitionFrameRateMax", 29.97)
    assert ", 29.97 fps," in set_up(camera)


@pytest.mark.parametrize("model", [PROSILICA])
def test_binning_is_shown_and_named_where_it_is_in_the_way(camera):
    camera.put("RegBinningXValue", 1)  # it counts from 0
    camera.put("RegMaxWidth", 680)
    assert "BinningHorizontal 2" in set_up(camera, width=640)
    with pytest.raises(CameraError, match="put BinningHorizontal = 1 in camera"):
        set_up(camera)
