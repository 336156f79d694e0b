#!/usr/bin/env bash
# Wine, with Windows builds of Node and Python, to run Proofmark's Windows build.
. "$(dirname "$0")/lib.bash"

conda windows --platform win-64 nodejs=22 python=3.12
debian wine wine64 gcc-mingw-w64-x86-64-win32

# A Windows 10 for the tests to copy.
export WINEPREFIX=$PROOFMARK_TOOLS/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
release=$(wine --version 2>/dev/null)
pinned wine "$release" && exit
echo "preparing $release"
rm -rf "$WINEPREFIX"
wine winecfg -v win10 2>/dev/null
wineserver --wait

# Go's runtime takes random bytes from ProcessPrng, which Wine 8 lacks.
x86_64-w64-mingw32-gcc -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, (ULONG)size); }
C
echo "$release" >"$WINEPREFIX/.pin"
