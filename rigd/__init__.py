"""rigd: the acquisition daemon of a roof-top snow camera."""

__version__ = "0.2.0"
