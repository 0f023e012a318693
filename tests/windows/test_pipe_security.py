"""Who may use the recorder's named pipe. Wine has only one user, so these tests read the rules."""

import sys
from contextlib import closing

import pytest

from recall_tui.system import channel
from tests.support.waiting import TIMEOUT

if sys.platform == "win32":
    import _winapi
    import ctypes

    from recall_tui.system import windows_security

    def test_the_pipe_belongs_to_this_user_and_admits_nobody_else(tmp_path):
        channel.Listener(path := tmp_path / "channel")
        handle = _winapi.CreateFile(rf"\\.\pipe\{path.read_text()}", _winapi.GENERIC_READ, 0, 0, 3, 0, 0)
        descriptor, text, owner_and_rules = ctypes.c_void_p(), ctypes.c_wchar_p(), 0x1 | 0x4
        advapi32 = ctypes.windll.advapi32
        advapi32.GetSecurityInfo(handle, 6, owner_and_rules, None, None, None, None, ctypes.byref(descriptor))
        describe = advapi32.ConvertSecurityDescriptorToStringSecurityDescriptorW
        assert describe(descriptor, 1, owner_and_rules, ctypes.byref(text), None)
        _winapi.CloseHandle(handle)

        owner, rules = text.value.removeprefix("O:").split("D:")
        assert owner in (windows_security.this_user(), "LA")  # The machine's first administrator has a short name.
        assert rules.removeprefix("P") == f"(A;;FA;;;{owner})"

    def test_a_pipe_of_another_user_is_not_trusted(tmp_path, monkeypatch):
        channel.Listener(path := tmp_path / "channel")
        monkeypatch.setattr(windows_security, "this_user", lambda: "S-1-5-21-1-2-3-4242")
        with pytest.raises(ConnectionRefusedError, match="another user"):
            channel.connect(path, TIMEOUT)

    def test_the_file_cannot_point_at_anything_but_a_pipe_of_ours(tmp_path):
        listener = channel.Listener(path := tmp_path / "channel")
        with closing(channel.connect(path, TIMEOUT)), closing(listener.accept()):
            path.write_text(rf"..\pipe\{path.read_text()}")
        with pytest.raises(ConnectionRefusedError, match="no pipe of ours"):
            channel.connect(path, TIMEOUT)
