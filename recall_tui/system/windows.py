"""The calls of Windows that Python lacks. Microsoft's docs describe each under the name that it has here."""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from recall_tui.system.names import literal

assert sys.platform == "win32"

import _winapi  # noqa: E402
import msvcrt  # noqa: E402
from ctypes import wintypes  # noqa: E402

SHARE_READ, SHARE_WRITE, SHARE_DELETE = 1, 2, 4
SHARE_ALL = SHARE_READ | SHARE_WRITE | SHARE_DELETE
READ_ATTRIBUTES, READ, WRITE = 0x80, _winapi.GENERIC_READ, 0x2
SHARING_VIOLATION = 32

_BACKUP_SEMANTICS, _OPEN_REPARSE_POINT = 0x02000000, 0x00200000
_BASIC_INFO, _STREAM_INFO, _ATTRIBUTE_TAG_INFO, _REMOTE_PROTOCOL_INFO = 0, 7, 9, 13
_MORE_DATA = 234
_NAME_SURROGATE = 0x20000000  # A tag with this bit stands for another file, as that of a link or a junction does.
_CASE_INSENSITIVE = 0x40
_DACL = 4
_KEPT_ATTRIBUTES = stat.FILE_ATTRIBUTE_HIDDEN | stat.FILE_ATTRIBUTE_SYSTEM
_EPOCH = 116_444_736_000_000_000  # Windows counts tenths of a microsecond from 1601.

_BY_HANDLE = struct.Struct("<I24x6I")  # It has the attributes, the volume, the size, the links and the file's id.
_BASIC = struct.Struct("<16xqq8x")  # It has the times of the last write and of the last change.
_NETWORK_OPEN = struct.Struct("<16xqq8xq8x")  # It has those two times and the size.
_STREAM = struct.Struct("<II16x")  # It has the distance to the next one, and the size of the name that follows.


class _UnicodeString(ctypes.Structure):
    _fields_ = (("length", wintypes.USHORT), ("capacity", wintypes.USHORT), ("text", ctypes.c_char_p))


class _ObjectAttributes(ctypes.Structure):
    _fields_ = (
        ("length", wintypes.ULONG),
        ("root", wintypes.HANDLE),
        ("name", ctypes.POINTER(_UnicodeString)),
        ("attributes", wintypes.ULONG),
        ("security", wintypes.LPVOID),
        ("quality", wintypes.LPVOID),
    )


def _function(library: ctypes.WinDLL, name: str, result: Any, *parameters: Any) -> Callable[..., int]:
    function = library[name]
    function.restype, function.argtypes = result, parameters
    return function


_kernel, _security = ctypes.WinDLL("kernel32", use_last_error=True), ctypes.WinDLL("advapi32", use_last_error=True)
_BOOL, _DWORD, _HANDLE, _NAME, _DATA = wintypes.BOOL, wintypes.DWORD, wintypes.HANDLE, wintypes.LPCWSTR, wintypes.LPVOID
_create_file = _function(_kernel, "CreateFileW", ctypes.c_ssize_t, _NAME, _DWORD, _DWORD, _DATA, _DWORD, _DWORD, _DATA)
_information = _function(_kernel, "GetFileInformationByHandle", _BOOL, _HANDLE, _DATA)
_information_ex = _function(_kernel, "GetFileInformationByHandleEx", _BOOL, _HANDLE, ctypes.c_int, _DATA, _DWORD)
_set_attributes = _function(_kernel, "SetFileAttributesW", _BOOL, _NAME, _DWORD)
_get_security = _function(_security, "GetFileSecurityW", _BOOL, _NAME, _DWORD, _DATA, _DWORD, wintypes.LPDWORD)
_set_security = _function(_security, "SetFileSecurityW", _BOOL, _NAME, _DWORD, _DATA)
_query_by_name = _function(ctypes.WinDLL("ntdll"), "NtQueryFullAttributesFile", wintypes.LONG, _DATA, _DATA)

close = _winapi.CloseHandle
handle_of = msvcrt.get_osfhandle


def open_handle(path: str | bytes, access: int, *, share: int = SHARE_ALL, follow_links: bool = False) -> int:
    """Unlike Python's `open`, it lets other programs rename and delete the file meanwhile."""
    flags = _BACKUP_SEMANTICS * (access == READ_ATTRIBUTES) | _OPEN_REPARSE_POINT * (not follow_links)
    handle = _create_file(literal(os.fsdecode(path)), access, share, None, _winapi.OPEN_EXISTING, flags, None)
    if handle == -1:
        raise _last_error(path)
    return handle


def descriptor_of(handle: int) -> int:
    return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)


def information(handle: int) -> tuple[int, int, int, int, int]:
    """Returns the attributes, the file's id, its volume, its number of names and its size."""
    if not _information(handle, result := ctypes.create_string_buffer(_BY_HANDLE.size)):
        raise _last_error()
    attributes, volume, size_high, size_low, links, id_high, id_low = _BY_HANDLE.unpack(result)
    return attributes, id_high << 32 | id_low, volume, links, size_high << 32 | size_low


def times(handle: int) -> tuple[int, int | None]:
    """Returns the last write and the last change, in nanoseconds. FAT does not keep the second."""
    written, changed = _BASIC.unpack(_ask(handle, _BASIC_INFO, _BASIC.size))
    return (written - _EPOCH) * 100, (changed - _EPOCH) * 100 if changed else None


def reparse_tag(handle: int) -> int:
    """It is 0 unless the file stands for another. One that a cloud drive keeps, for example, is an ordinary file."""
    attributes, tag = struct.unpack("<II", _ask(handle, _ATTRIBUTE_TAG_INFO, 8))
    return int(tag) if attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT and tag & _NAME_SURROGATE else 0


def is_remote(handle: int) -> bool:
    result = ctypes.create_string_buffer(256)
    return bool(_information_ex(handle, _REMOTE_PROTOCOL_INFO, result, len(result)))


def glance_into(folder: bytes) -> Callable[[bytes], tuple[int, int, int] | None]:
    """Returns a function that gives a file's size, last write and last change by its name, in one system call."""
    prefix = ("\\??\\" + os.path.join(literal(os.fsdecode(folder)), "")[4:]).encode("utf-16-le", "surrogatepass")
    text, result = _UnicodeString(), ctypes.create_string_buffer(_NETWORK_OPEN.size)
    size = ctypes.sizeof(_ObjectAttributes)
    question = ctypes.byref(_ObjectAttributes(size, None, ctypes.pointer(text), _CASE_INSENSITIVE))

    def glance(name: bytes) -> tuple[int, int, int] | None:
        text.text = path = prefix + name.decode("utf-8", "surrogatepass").encode("utf-16-le", "surrogatepass")
        text.length = text.capacity = len(path)
        if _query_by_name(question, result):
            return None
        written, changed, size = _NETWORK_OPEN.unpack(result)
        return size, (written - _EPOCH) * 100, (changed - _EPOCH) * 100

    return glance


def named_streams(path: bytes) -> list[str]:
    """Returns what to add to a file's name for each of its alternate data streams. FAT has none, and refuses to say."""
    handle, size = open_handle(path, READ_ATTRIBUTES), 1 << 10
    try:
        while not _information_ex(handle, _STREAM_INFO, rows := ctypes.create_string_buffer(size), size):
            if ctypes.get_last_error() != _MORE_DATA:
                return []
            size *= 8
    finally:
        close(handle)
    names, start, step = [], 0, 1
    while step:
        step, length = _STREAM.unpack_from(rows, start)
        names.append(rows.raw[start + _STREAM.size :][:length].decode("utf-16-le", "surrogatepass"))
        start += step
    return [name for name in names if name not in ("", "::$DATA")]


def copy_streams(source: bytes, destination: bytes) -> None:
    """They hold data that no snapshot has, so a failure to copy one stops the restore."""
    import shutil

    old, new = (literal(os.fsdecode(path)) for path in (source, destination))
    for name in named_streams(source):
        with open(old + name, "rb") as original, open(new + name, "wb") as copy:
            shutil.copyfileobj(original, copy)
            copy.flush()
            os.fsync(copy.fileno())


def copy_access_list_and_attributes(source: bytes, destination: bytes) -> None:
    """It copies what it can: FAT has no access lists, and a share may forbid setting one."""
    old, new = (literal(os.fsdecode(path)) for path in (source, destination))
    with suppress(OSError):
        status = os.lstat(old)
        if stat.S_ISREG(status.st_mode):
            if kept := status.st_file_attributes & _KEPT_ATTRIBUTES:
                _set_attributes(new, kept | stat.FILE_ATTRIBUTE_ARCHIVE)
            _get_security(old, _DACL, None, 0, size := _DWORD())
            if _get_security(old, _DACL, descriptor := ctypes.create_string_buffer(size.value), size, size):
                _set_security(new, _DACL, descriptor)


def _ask(handle: int, kind: int, size: int) -> ctypes.Array[ctypes.c_char]:
    if not _information_ex(handle, kind, result := ctypes.create_string_buffer(size), size):
        raise _last_error()
    return result


def _last_error(path: str | bytes | None = None) -> OSError:
    code = ctypes.get_last_error()
    return OSError(0, ctypes.FormatError(code).rstrip("."), path, code)
