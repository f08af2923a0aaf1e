"""A ctypes binding to the part of Aravis 0.8 that rigd uses. Names follow its headers."""

import ctypes
import functools
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from typing import Any

from rigd.cameras.protocol import CameraError

LIBRARY = "libaravis-0.8.so.0"

BUFFER_STATUS_SUCCESS = 0
GV_PACKET_SIZE_ADJUSTMENT_NEVER = 0
GV_STREAM_OPTION_PACKET_SOCKET_DISABLED = 1
GV_STREAM_SOCKET_BUFFER_FIXED = 0


class GError(ctypes.Structure):
    _fields_ = (("domain", c_uint32), ("code", c_int), ("message", c_char_p))


_ERROR, _SIZE, _INT = POINTER(POINTER(GError)), POINTER(c_size_t), POINTER(c_int)
SIGNATURES: dict[str, tuple[Any, ...]] = {  # the result's type, then the parameters'
    "arv_update_device_list": (None,),
    "arv_get_n_devices": (c_uint,),
    "arv_get_device_id": (c_char_p, c_uint),
    "arv_get_device_vendor": (c_char_p, c_uint),
    "arv_get_device_model": (c_char_p, c_uint),
    "arv_get_device_serial_nbr": (c_char_p, c_uint),
    "arv_get_device_protocol": (c_char_p, c_uint),
    "arv_open_device": (c_void_p, c_char_p, _ERROR),
    "arv_device_get_genicam_xml": (c_void_p, c_void_p, _SIZE),
    "arv_device_read_memory": (c_int, c_void_p, c_uint64, c_uint32, c_void_p, _ERROR),
    "arv_device_write_memory": (c_int, c_void_p, c_uint64, c_uint32, c_void_p, _ERROR),
    "arv_device_read_register": (c_int, c_void_p, c_uint64, POINTER(c_uint32), _ERROR),
    "arv_device_write_register": (c_int, c_void_p, c_uint64, c_uint32, _ERROR),
    "arv_device_create_stream": (c_void_p, c_void_p, c_void_p, c_void_p, _ERROR),
    "arv_gv_device_is_controller": (c_int, c_void_p),
    "arv_gv_device_set_packet_size_adjustment": (None, c_void_p, c_int),
    "arv_gv_device_set_stream_options": (None, c_void_p, c_int),
    "arv_stream_push_buffer": (None, c_void_p, c_void_p),
    "arv_stream_timeout_pop_buffer": (c_void_p, c_void_p, c_uint64),
    "arv_buffer_new_allocate": (c_void_p, c_size_t),
    "arv_buffer_get_status": (c_int, c_void_p),
    "arv_buffer_get_frame_id": (c_uint64, c_void_p),
    "arv_buffer_get_timestamp": (c_uint64, c_void_p),
    "arv_buffer_get_data": (c_void_p, c_void_p, _SIZE),
    "arv_buffer_get_image_width": (c_int, c_void_p),
    "arv_buffer_get_image_padding": (None, c_void_p, _INT, _INT),
    # GLib's, which Aravis brings with it.
    "g_error_free": (None, POINTER(GError)),
    "g_object_unref": (None, c_void_p),
    "g_object_set": (None, c_void_p, c_char_p),  # then a value, and None
}


class AravisError(Exception):
    """A call failed. The message is the library's."""


@functools.cache
def load() -> ctypes.CDLL:
    """The library, with the types of its functions declared. Loading it touches no network."""
    try:
        library = ctypes.CDLL(LIBRARY)
        for name, (result, *parameters) in SIGNATURES.items():
            function = getattr(library, name)
            function.restype, function.argtypes = result, parameters
    except (OSError, AttributeError):
        raise CameraError(
            "Aravis 0.8.25 or later is missing: apt install libaravis-0.8-0"
        ) from None
    return library


def checked(function: Any, *arguments: Any) -> Any:
    """Call a function whose last parameter takes a GError, and raise that as AravisError."""
    error = POINTER(GError)()
    result = function(*arguments, ctypes.byref(error))
    if error:
        message = error.contents.message.decode(errors="replace")
        load().g_error_free(error)
        raise AravisError(message)
    return result
