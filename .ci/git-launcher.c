/* Stands in for the `cmd\git.exe` of Git for Windows. It runs the real git as its child, which killing it does not end. */
#include <windows.h>
#include <wchar.h>

int wmain(void)
{
    static wchar_t git[4096];
    GetModuleFileNameW(NULL, git, 4000);
    wcscpy(wcsrchr(git, L'\\'), L"\\..\\bin\\git.exe");

    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
    startup.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
    startup.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
    startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
    PROCESS_INFORMATION child;
    DWORD status = 1;
    if (CreateProcessW(git, GetCommandLineW(), NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &status);
    }
    return status;
}
