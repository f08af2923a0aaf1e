"""A real camera's GenICam description, run by the real GenApi over registers kept in memory.

Its locks, ranges and formulas apply, but no firmware does. What a firmware would have put in the
registers is found by trial: a register is given likely values until the feature reads as wanted.
"""

import gzip
import math
import re
from contextlib import suppress
from xml.etree import ElementTree

from genicam import genapi

from rigd.cameras.aravis import load_description
from rigd.cameras.genicam_features import Features

SENSOR = 1360, 1024
NUMBERS = {  # value, lowest, highest
    "Width": (640, 16, SENSOR[0]),
    "Height": (480, 16, SENSOR[1]),
    "WidthMax": (SENSOR[0],),
    "HeightMax": (SENSOR[1],),
    "OffsetX": (0, 0, SENSOR[0]),  # as on a Prosilica, it takes no account of the width
    "OffsetY": (0, 0, SENSOR[1]),
    "AcquisitionFrameRate": (50, 1, 100),
    "AcquisitionFrameRateAbs": (50, 1, 100),
    "ExposureTime": (5000, 20, 1e5),
    "ExposureTimeAbs": (5000, 20, 1e5),
    "Gain": (0, 0, 24),
    "GainRaw": (0, 0, 500),
    "Gamma": (1, 0.5, 3),
    "GevSCPSPacketSize": (8000, 500, 9000),
}
SWITCHES = """
    AcquisitionMode AcquisitionStop DeviceReset PixelFormat TriggerSelector TriggerMode ExposureMode
    ExposureAuto GainSelector GainAuto AcquisitionFrameRateEnable AcquisitionFrameRateEnabled
    AcquisitionFrameRateAuto GammaEnable GammaEnabled SharpeningEnable SharpnessEnabled
    SharpnessAuto ConvolutionMode ContrastEnable LUTSelector LUTEnable ChunkModeActive
    BinningHorizontal
""".split()  # noqa: SIM905
CONSTANTS = {  # of the makers' formulas, and Point Grey's "present and on"
    "TimeBase_ns_ValueFao": 1000,
    "GammaFixedPointcomma_position": 16,
    "FrameRateNumerator_Val": 10**9,
    "Gamma_Posn": 16,
    "N1776": 16,
    "GainCtrl_Reg": 0xC200_0000,
    "GammaCtrl_Reg": 0xC200_0000,
    "GammaManualInq_Bit": 1,
}
REGISTERS = {"IntReg", "MaskedIntReg", "StructEntry", "FloatReg"}
LINKS = {"pValue", "pMin", "pMax", "pInc", "pVariable", "pValueIndexed", "pValueDefault"}
CONDITIONS = {"pIsImplemented", "pIsAvailable"}


class Memory(genapi.AbstractPort):
    def __init__(self, cells):
        super().__init__()
        self.cells = cells
        self.on_write = lambda address, data: True  # the firmware: whether the write is kept

    def get_access_mode(self):
        return genapi.EAccessMode.RW

    def read(self, address, size):
        return bytes(self.cells.get(address + offset, 0) for offset in range(size))

    def write(self, address, data):
        if self.on_write(address, data):
            self.cells.update(enumerate(data, address))


class DescribedCamera:
    """`nodes` is what rigd gets. `inside` has no locks or conditions, to set and see its state."""

    def __init__(self, file):
        xml = gzip.decompress(file.read_bytes())
        self.memory = Memory({0x907: 1})  # GigE Vision's count of stream channels
        self.nodes = load_description(xml, self.memory)
        root = ElementTree.fromstring(xml[xml.find(b"<") : xml.rfind(b">") + 1])
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        self._elements = {
            element.get("Name"): element
            for element in root.iter()
            if element.get("Name") and element.tag not in ("EnumEntry", "pVariable")
        }
        self._inside_memory = Memory(self.memory.cells)
        self.inside = Features(load_description(_unlocked(xml), self._inside_memory))
        self.outside = Features(self.nodes)
        self._switch_on()
        self._at_power_on = dict(self.memory.cells)

    def power_cycle(self):
        self.memory.cells.clear()
        self.memory.cells.update(self._at_power_on)
        self.memory.on_write = lambda address, data: True
        self.outside.refresh()

    def has(self, name):
        return self.outside.read(name) is not None

    def leave(self, **values):
        """As the camera's last user left it. Features that it lacks are passed over."""
        for name, value in values.items():
            assert not self.has(name) or self.outside.offer(name, value), name

    def addresses(self, *names):
        """Of the registers that hold these features' values."""
        registers = [name for feature in names for name in self._linked(feature, {"pValue"})]
        touched = set()
        self._inside_memory.on_write = lambda address, data: touched.add(address)
        for name in registers:
            if self._elements[name].tag in REGISTERS:
                self.put(name, 1)
        self._inside_memory.on_write = lambda address, data: True
        return touched

    def _switch_on(self):
        for name in CONSTANTS.keys() & self._elements.keys():
            self.put(name, CONSTANTS[name])
        for _ in self.inside.each("TriggerSelector"):
            for name in [*NUMBERS, *SWITCHES]:
                for condition in dict.fromkeys(self._conditions(name)):
                    self._satisfy(condition)
        for name, (value, *limits) in NUMBERS.items():
            if name in self._elements:
                node = self.inside.nodes.get_node(name)
                aims = {"inc": 4 if name.startswith(("Width", "Height", "Offset")) else 1}
                aims |= dict(zip(("max", "min"), limits[::-1], strict=False)) | {"value": value}
                for attribute, aim in aims.items():
                    self._solve(name, lambda n=node, a=attribute: getattr(n, a), aim)
        for step in {link.text for node in self._elements.values() for link in node.iter("pInc")}:
            if step in self._elements and self._elements[step].tag in REGISTERS:
                self.put(step, self.inside.read(step) or 1)  # GenApi would divide by 0
        self.outside.refresh()
        for name, value in {
            "PixelFormat": "Mono8",
            "ExposureAuto": "Off",
            "GainAuto": "Off",
        }.items():
            self.outside.offer(name, value)

    def _linked(self, name, links):
        """This node, and all that it reaches through these kinds of link."""
        if name in self._elements:
            yield name
            for child in self._elements[name]:
                if child.tag in links:
                    yield from self._linked(child.text, links)

    def _registers(self, name):
        found = dict.fromkeys(self._linked(name, LINKS))
        return [name for name in found if self._elements[name].tag in REGISTERS]

    def _conditions(self, name):
        for linked in dict.fromkeys(self._linked(name, LINKS | CONDITIONS)):
            yield from (e.text for e in self._elements[linked].iter() if e.tag in CONDITIONS)

    def _satisfy(self, condition):
        """Set the inquiry bits that say "this camera has it"."""
        if self.inside.read(condition):
            return
        flags = [r for r in self._registers(condition) if not self.outside.writable(r)]
        for pattern in (1, 0xC000_0000, 0xFFFF_FFFF):
            if self.inside.read(condition):
                return
            before = dict(self.memory.cells)
            for flag in flags:
                self.put(flag, pattern | int(self.inside.read(flag) or 0))
            if not self.inside.read(condition):
                self._restore(before)

    def _solve(self, name, reading, aim):
        def is_met():
            with suppress(AttributeError, genapi.GenericException):
                return math.isclose(reading(), aim, rel_tol=0.01)

        guesses = [aim, aim / 1e6, aim * 10, aim * 65536, aim * 1000, aim * 2721.3]
        guesses += [1e6 / aim, 1e9 / aim] if aim else []
        for register in self._registers(name):
            for guess in guesses if not self.inside.read(register) else ():
                if is_met():
                    return
                before = dict(self.memory.cells)
                self.put(register, guess)
                if not is_met():
                    self._restore(before)

    def put(self, register, value):
        node = self.inside.nodes.get_node(register)
        with suppress(genapi.GenericException):
            self.inside.write(node, value if isinstance(node, genapi.IFloat) else round(value))
        self.outside.refresh()

    def _restore(self, cells):
        self.memory.cells.clear()
        self.memory.cells.update(cells)
        self.inside.refresh()


def _unlocked(xml):
    xml = re.sub(
        rb"<(pIsImplemented|pIsAvailable|pIsLocked|ImposedAccessMode)>[^<]*</\1>", b"", xml
    )
    return re.sub(rb"<AccessMode>\w+<", b"<AccessMode>RW<", xml)
