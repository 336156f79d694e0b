// Package judge holds Proofmark's rules: which files need proof, which check
// covers them, what is fresh, whose change is whose, the flags, the badge and
// the gate. Every function is pure: no files, no processes, no clock.
//
// Its reasons are data, which render words: see Wording. In doubt a badge is Unverified, with a
// reason that says what to do.
package judge
