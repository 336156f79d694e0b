// Package wine tests the Windows build under Wine, with Windows builds of Node and Python.
// Wine has no git and no PowerShell, and its cmd.exe is laxer than the real one.
package wine
