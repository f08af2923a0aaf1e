"""Reading and writing a GenICam camera's features, any of which it may lack, lock or ignore."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from genicam import genapi, gentl

Value = bool | int | float | str
# They share no base. A producer's errors pass through GenApi as they are.
DRIVER_ERRORS = (genapi.GenericException, gentl.GenericException)
# One maker's switch is a Boolean, and another's of the same name a choice of these two words.
_SWITCHED: dict[Value, bool] = {"Off": False, "On": True}


class Features:
    """A camera's features by name, over a GenApi node map that is connected to it."""

    def __init__(self, nodes: Any) -> None:
        self.nodes = nodes
        self._ports = [node for node in nodes.nodes if isinstance(node, genapi.IPort)]

    def names(self) -> list[str]:
        """Every feature that the camera's description does not hide from users."""
        hidden = genapi.EVisibility.Invisible
        shown = (node.node for node in self.nodes.nodes if node.node.visibility != hidden)
        return [node.name for node in shown if not node.name.startswith("EnumEntry_")]

    def read(self, *names: str) -> Any:
        """The value of the first of these features that can be read, or None."""
        for name in names:
            with suppress(AttributeError, *DRIVER_ERRORS):
                return getattr(self.nodes, name).value
        return None

    def number(self, *names: str) -> float | None:
        """The first of these features that reads as a number. Some makers give a choice instead."""
        return next((held for held in map(self.read, names) if type(held) in (int, float)), None)

    def writable(self, *names: str) -> Any:
        """The node of the first of these features that can be written now, or None."""
        for name in names:
            with suppress(AttributeError, *DRIVER_ERRORS):
                if genapi.is_writable(node := getattr(self.nodes, name)):
                    return node
        return None

    def write(self, node: Any, value: Value) -> None:
        """Set a node. Raises GenApi's errors, and TypeError for the wrong kind of value."""
        if isinstance(node, genapi.IEnumeration) and isinstance(value, bool):
            value = "On" if value else "Off"
        elif isinstance(node, genapi.IBoolean):
            value = _SWITCHED.get(value, value)
        try:
            node.value = float(value) if isinstance(node, genapi.IFloat) else value
        finally:
            self.refresh()

    def offer(self, name: str, value: Value) -> bool:
        """Set a feature if the camera has it and allows it. Returns whether it now holds that."""
        if hasattr(type(node := self.writable(name)), "value"):
            # Makers differ on the type of a name, and a user may mistake it.
            with suppress(*DRIVER_ERRORS, TypeError, ValueError, OverflowError):
                self.write(node, value)
        return self.holds(name, value)

    def holds(self, name: str, value: Value) -> bool:
        held = self.read(name)
        if isinstance(held, float) and not isinstance(value, str):
            return math.isclose(held, value, rel_tol=0.01)  # it is stored in the camera's steps
        return bool(_SWITCHED.get(held, held) == _SWITCHED.get(value, value))

    def execute(self, command: str) -> bool:
        """Run a command. Returns whether the camera has it and accepted it."""
        try:
            getattr(self.nodes, command).execute()
        except (AttributeError, *DRIVER_ERRORS):
            return False
        finally:
            self.refresh()
        return True

    def each(self, selector: str | None) -> Iterator[str]:
        """Select each entry of a selector in turn, such as each trigger, and then restore it.

        Yields the entry's name; or "" once, if there is nothing to select.
        """
        node = selector and self.writable(selector)
        if selector is None or not isinstance(node, genapi.IEnumeration):
            yield ""
            return
        selected = self.read(selector)
        yield from (entry for entry in node.symbolics if self.offer(selector, entry))
        if selected:
            self.offer(selector, selected)

    def refresh(self) -> None:
        """Empty GenApi's cache, which answers with what was written, not with what was kept."""
        for port in self._ports:
            port.node.invalidate_node()
