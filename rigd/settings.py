"""The settings file. Every key defaults to the rig's value and carries its unit in its name."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    create_model,
    model_validator,
)

from rigd.classes import CLASSES, Law
from rigd.errors import RigdError
from rigd.times import zone

SYSTEM_SETTINGS = Path("/etc/rigd/rigd.toml")
MOST_BYTES = 256_000
MOST_DOTS = 200  # in a line: the time to parse a dotted key grows with their square


def _beside_settings(path: Path, info: ValidationInfo) -> Path:
    """A relative path starts at the settings file, wherever the command is run from."""
    if "\0" in str(path) or len(os.fsencode(path)) > 4095:
        raise ValueError("no file can have this name")
    folder: Path = info.context or Path()
    return folder / os.path.expanduser(path)  # noqa: PTH111 - Path's own raises for an unknown user


def _known_zone(name: str) -> str:
    try:
        zone(name)
    except RigdError as error:
        raise ValueError(error) from None
    return name


FilePath = Annotated[Path, AfterValidator(_beside_settings)]
Positive = Annotated[float, Field(gt=0, strict=True)]
Count = Annotated[int, Field(gt=0, strict=True)]
Offset = Annotated[int, Field(ge=0, strict=True)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _suggest_nearest_key(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key in cls.model_fields:
                continue
            for name, section in Settings.model_fields.items():
                if key in type(section.default).model_fields:
                    raise ValueError(f"{key!r} belongs under [{name}]")
            (nearest,) = difflib.get_close_matches(key[:99].lower(), cls.model_fields, 1, cutoff=0)
            raise ValueError(f"unknown key {key!r}; did you mean {nearest!r}?")
        return values


class CameraSettings(Section):
    kind: Literal["genicam", "aravis", "firewire", "folder", "replay"] = "genicam"
    serial: str | None = Field(default=None, coerce_numbers_to_str=True)  # or a FireWire GUID
    producer: FilePath | None = None
    width: Count = 1280
    height: Count = 960
    fps: Annotated[Positive, Field(le=10_000)] = 30
    exposure_us: Positive | Literal["keep"] = 100.0
    gain_db: float | Literal["keep"] = "keep"
    gain_raw: Annotated[int, Field(strict=True)] | None = None
    features: dict[str, bool | int | float | str] = {}  # GenICam's, by the camera's own names
    bus_speed: Literal[400, 800] | None = None
    byte_order: Literal["big", "little"] | None = None
    pixel_format: Literal["Mono8", "Mono12", "Mono16"] = "Mono8"
    format7_mode: Annotated[int, Field(ge=0, le=7)] | None = None
    shutter_raw: Offset | None = None
    path: FilePath | None = None
    loop: bool = False
    timezone: Annotated[str, AfterValidator(_known_zone)] = "UTC"  # of times in files' names
    bit_depth: Annotated[int, Field(ge=8, le=16)] | None = None

    @property
    def watched_folder(self) -> str | None:
        """The name under which the database lists the files that it has had from that folder."""
        return self.path.resolve().as_uri() if self.path and self.kind == "folder" else None

    @model_validator(mode="after")
    def _files_need_a_path(self) -> Self:
        if self.kind in ("folder", "replay") and self.path is None:
            raise ValueError(f"kind = {self.kind!r} needs a path")
        return self

    @model_validator(mode="after")
    def _one_gain(self) -> Self:
        if self.gain_raw is not None and self.gain_db != "keep":
            raise ValueError("gain_db and gain_raw are both set: leave one out")
        return self


class OpticsSettings(Section):
    pixel_mm: Positive = 0.1
    depth_mm: Positive = 250


class VisionSettings(Section):
    masks_px: tuple[tuple[Offset, Offset, Count, Count], ...] = ()  # x, y, width, height
    polarity: Literal["auto", "bright", "dark"] = "auto"  # of the particles
    fields: Literal["auto", "progressive", "even", "odd"] = "auto"  # the rows to use
    repeats: Literal["auto", "keep"] = "auto"
    min_area_px: Count = 6
    small_below_mm: Annotated[float, Field(ge=0)] = 1.0
    blurred_below_sharpness: Annotated[float, Field(ge=0)] = 0.12


class ModelSettings(Section):
    path: FilePath | None = None  # see Settings.model_path


class StoreSettings(Section):
    path: FilePath = Field(default=Path("rigd.db"), validate_default=True)
    keep_free_mb: Offset | None = None  # 1000, or a tenth of a disk under 10 GB
    keep_crops: Literal["auto", "all", "best", "none"] | Annotated[Positive, Field(le=1)] = "auto"
    winter_hours: Annotated[Positive, Field(le=1e5)] | None = None  # 500, or 2 a GB on a small disk


class WebSettings(Section):
    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[Offset, Field(le=65535)] = 8080
    password_file: FilePath | None = None  # never the password: settings are stored with each run
    names: tuple[str, ...] = ()  # that the page is reached by, beside the machine's own


class SiteSettings(Section):
    latitude: Annotated[float, Field(ge=-90, le=90, strict=True)] | None = None  # degrees north
    longitude: Annotated[float, Field(ge=-180, le=360, strict=True)] | None = None  # and east
    altitude_m: Annotated[float, Field(ge=-500, le=9000, strict=True)] | None = None
    institution: str | None = None
    contact: str | None = None
    licence: str | None = None


class RadarSettings(Section):
    frequency_ghz: Annotated[Positive, Field(le=300)] | None = None  # None: Rayleigh scattering


class LawSettings(Section):
    """The fields of classes.Law."""

    mass_mg: Positive
    mass_exponent: Positive
    speed_m_s: Positive
    speed_exponent: Annotated[float, Field(ge=0)]
    fitted_mm: tuple[Positive, Positive]


def _law_section(law: Law) -> tuple[Any, LawSettings]:
    """The type and default of a class's section. A key that is left out keeps the law's value."""
    usual = law._asdict()
    completed = BeforeValidator(lambda given: usual | given if isinstance(given, dict) else given)
    return Annotated[LawSettings, completed], LawSettings(**usual)


if TYPE_CHECKING:
    _LawSections = Section
else:
    _sections = {row.label: _law_section(row.law) for row in CLASSES}
    _LawSections = create_model("_LawSections", __base__=Section, **_sections)


class Settings(_LawSections):
    camera: CameraSettings = CameraSettings()
    optics: OpticsSettings = OpticsSettings()
    vision: VisionSettings = VisionSettings()
    model: ModelSettings = ModelSettings()
    store: StoreSettings = StoreSettings()
    web: WebSettings = WebSettings()
    site: SiteSettings = SiteSettings()
    radar: RadarSettings = RadarSettings()

    @property
    def laws(self) -> dict[str, Law]:
        """By label, in the order of the classes."""
        return {row.label: Law(**dict(getattr(self, row.label))) for row in CLASSES}

    @property
    def model_path(self) -> Path:
        """Where the model in service is kept. The shipped model serves until this file exists."""
        return self.model.path or self.store.path.parent / f"{self.store.path.stem}.model.npz"

    @property
    def model_file(self) -> Path | None:
        """The file of the model in service, or None for the shipped one."""
        return self.model_path if self.model_path.exists() else None

    def changed(self, section: str, **values: object) -> Self:
        """A copy with other values for some keys of one section. They are not validated."""
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})

    def with_camera(self, **values: object) -> Self:
        return self.changed("camera", **values)


def load_settings(path: Path | None = None) -> Settings:
    """Read `path`; without one, the machine's own settings if it has any, else the defaults."""
    if path is None and not os.access(SYSTEM_SETTINGS, os.R_OK):
        return Settings()
    path = path or SYSTEM_SETTINGS
    try:
        values = tomllib.loads(_read_text(path))
        values.setdefault("store", {})  # so that the default database, too, lies beside them
        return Settings.model_validate(values, context=path.absolute().parent)
    except OSError as error:
        raise RigdError(f"cannot read the settings {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise RigdError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except ValidationError as error:
        raise RigdError(f"{path}: {_abridged(_first_problem(error))}") from None
    except tomllib.TOMLDecodeError as error:
        raise RigdError(f"{path} is not valid TOML: {_abridged(str(error))}") from None
    except RecursionError:
        raise RigdError(f"{path} is nested too deeply: no setting needs more than [[ ]]") from None


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise RigdError(f"{path} is over the limit of {MOST_BYTES // 1000} kB: is it the settings?")
    if any(line.count(b".") > MOST_DOTS for line in data.split(b"\n")):
        raise RigdError(f"{path} is nested too deeply: a line has over {MOST_DOTS} dots")
    if re.search(rb"\b\w{1000}", data):
        raise RigdError(f"{path} has a key or value of over 1000 characters: is it the settings?")
    return data.decode("utf-8-sig")


def _abridged(message: str) -> str:
    """Without the middle of a huge key or value."""
    return message if len(message) < 400 else f"{message[:100]}...{message[-200:]}"


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    key = ".".join(map(str, problem["loc"][:2]))
    if problem["type"] == "value_error":
        return f"{f'[{key}] ' if key else ''}{problem['ctx']['error']}"
    if problem["type"] == "model_type":
        return f"{key} is a section: write [{key}], with its keys below"
    if key == "vision.masks_px":
        return f"{key} must list regions in whole pixels, as in [[x, y, width, height]]"
    # A key that takes either of two kinds of value has a complaint for each.
    wants = (other["msg"] for other in error.errors() if other["loc"][:2] == problem["loc"][:2])
    wanted = ", or ".join(dict.fromkeys(wants)).replace("Input should", "it must")
    return f"{key} = {problem['input']!r}: {wanted.replace('tuple', 'list')}"
