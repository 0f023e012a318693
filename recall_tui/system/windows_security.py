"""Says who we are on Windows and who owns a handle, and keeps other users out. A user is a SID in its text form."""

import _winapi
import ctypes
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from ctypes import byref, c_void_p, wintypes
from functools import cache

from recall_tui.system.names import literal

assert sys.platform == "win32"

_TOKEN_QUERY, _TOKEN_USER, _TOKEN_USER_BYTES = 0x8, 1, 256
_SE_KERNEL_OBJECT, _OWNER_SECURITY_INFORMATION, _SDDL_REVISION = 6, 0x1, 1

_advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)
_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("length", wintypes.DWORD), ("descriptor", c_void_p), ("inherit", wintypes.BOOL))


@cache
def this_user() -> str:
    token, size = c_void_p(), wintypes.DWORD()
    user = ctypes.create_string_buffer(_TOKEN_USER_BYTES)
    _check(_advapi32.OpenProcessToken(c_void_p(_winapi.GetCurrentProcess()), _TOKEN_QUERY, byref(token)))
    try:
        _check(_advapi32.GetTokenInformation(token, _TOKEN_USER, user, len(user), byref(size)))
    finally:
        _kernel32.CloseHandle(token)
    return _as_text(c_void_p.from_buffer(user))  # The structure starts with a pointer to the SID.


def owner_of(handle: int) -> str:
    owner, wanted = c_void_p(), (_SE_KERNEL_OBJECT, _OWNER_SECURITY_INFORMATION)
    with _allocated() as descriptor:
        results = (byref(owner), None, None, None, byref(descriptor))
        if failure := _advapi32.GetSecurityInfo(c_void_p(handle), *wanted, *results):
            raise ctypes.WinError(failure)
        return _as_text(owner)


def for_this_user_alone() -> AbstractContextManager[int]:
    """It names the owner, or an administrator's group would be."""
    return _attributes(f"O:{this_user()}D:P(A;;FA;;;{this_user()})")


def make_folder(path: str) -> None:
    """It admits this user, the system and its administrators. Python's mode 0o700 admits the owner instead of the user,
    and in an elevated shell that is the administrators' group, which locks the user's ordinary processes out."""
    with _attributes("D:P" + "".join(f"(A;OICI;FA;;;{who})" for who in (this_user(), "SY", "BA"))) as security:
        if not _kernel32.CreateDirectoryW(literal(path), c_void_p(security)):
            code = ctypes.get_last_error()
            raise OSError(0, ctypes.FormatError(code).rstrip("."), path, code)


@contextmanager
def _attributes(rules: str) -> Iterator[int]:
    """Yields the address of a SECURITY_ATTRIBUTES."""
    with _allocated() as descriptor:
        parse = _advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW
        _check(parse(rules, _SDDL_REVISION, byref(descriptor), None))
        attributes = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
        yield ctypes.addressof(attributes)


def _as_text(sid: c_void_p) -> str:
    with _allocated() as text:
        _check(_advapi32.ConvertSidToStringSidW(sid, byref(text)))
        return ctypes.wstring_at(text)


@contextmanager
def _allocated() -> Iterator[c_void_p]:
    """Yields a pointer for Windows to set, and frees what it then points to."""
    pointer = c_void_p()
    try:
        yield pointer
    finally:
        _kernel32.LocalFree(pointer)


def _check(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())
