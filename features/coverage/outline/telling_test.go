package outline_test

import (
	"fmt"
	"strings"
	"testing"

	"proofmark/features/coverage/outline"
	"proofmark/features/snapshot"
)

// Each case is a diff: a line starts with "-", "+" or a space.
func TestOnlyLinesThatCarryTheChangeAreTelling(t *testing.T) {
	for _, c := range []struct{ name, file, diff, want string }{
		{"a comment and spacing", "a.js", `
 function f() {
-  a()
-  b('x')
-  c('x')
+    a()
+  b('x') // why
+  c('y')
 }`, "[4]"},
		{"a route in a factory", "a.js", `
 function build(app) {
+  const db = require('./db')
+  app.get('/x', async (q, r) => {
+    r.send(db.x())
+  })
 }`, "[4]"},
		{"the same in Python", "a.py", `
 def build(app):
+    """Builds it."""
+    import db
+    @app.get("/x")
+    def x():
+        return db.x()
     return app`, "[6 6]"},
		{"a new else", "a.py", `
 def f(u):
     if u:
         a()
+    else:
+        b()`, "[5]"},
		{"indentation is meaning in Python", "a.py", `
 def f(u):
     if u:
         a()
-    b()
+        b()`, "[4]"},
		{"a signature", "a.js", `
-function f(a) {
+function f(a, b) {
   // why
   c()
 }`, "[3]"},
		{"a removal, and the statement after it", "a.js", `
 function f() {
   if (x) {
-    check()
     b()
   }
 }`, "[3]"},
		{"a removal at a block's end, and the statement before it", "a.js", `
 function f() {
   if (x) {
     b()
-    check()
   } else {
     c()
   }
 }`, "[3]"},
		{"a removal that empties a block", "a.js", `
 function f() {
   if (x) {
-    check()
   }
   c()
 }`, "[]"},
	} {
		var before, after []byte
		for line := range strings.Lines(c.diff[1:] + "\n") {
			if line[0] != '+' {
				before = append(before, line[1:]...)
			}
			if line[0] != '-' {
				after = append(after, line[1:]...)
			}
		}
		if got := fmt.Sprint(outline.Rewrite(languages, c.file, before, after,
			snapshot.Hunks(before, after)).Telling); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
