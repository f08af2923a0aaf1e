"""Takes up a new model file while the daemon runs."""

import logging
import threading
from pathlib import Path

from rigd.classifier.model import Model, load_model
from rigd.errors import RigdError

log = logging.getLogger(__name__)


class ModelWatch:
    """`model` is always one that works: the file's, the one before it, or the shipped one."""

    def __init__(self, path: Path | None, pixel_mm: float) -> None:
        self._path, self._pixel_mm = path, pixel_mm
        self._seen = self._identity()
        self._loader: threading.Thread | None = None
        self.refusal: str | None = None
        if self._seen:
            self._load()
        elif path:
            log.info("the shipped model serves until there is one at %s", path)
        if not self._seen or self.refusal:
            self.model = self._checked(None)

    def look(self) -> None:
        """Start loading the file if it has changed; compiling its descriptors may take seconds."""
        if self._loader and self._loader.is_alive():
            return
        if (identity := self._identity()) != self._seen:
            self._seen, self.refusal = identity, None
            if identity:
                self._loader = threading.Thread(target=self._load, name="model", daemon=True)
                self._loader.start()

    def _identity(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat() if self._path else None
        except OSError:
            return None
        return status and (status.st_ino, status.st_size, status.st_ctime_ns)

    def _load(self) -> None:
        try:
            self.model = self._checked(self._path)
        except RigdError as error:
            self.refusal = f"the new model is refused: {error}"
            log.error("%s", self.refusal)

    def _checked(self, path: Path | None) -> Model:
        model = load_model(path)
        model.check_scale(self._pixel_mm)
        model.warm_up()
        return model
