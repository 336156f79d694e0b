// Package flags finds what a badge alone would hide: tests that a change
// weakened, checks and settings that it altered, and claims of success. It
// reads only the text that it is given, and the judge gets its findings as facts.
package flags
