"""rigd: the acquisition daemon of a roof-top snow camera."""

__version__ = "0.1.0"
