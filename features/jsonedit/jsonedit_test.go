package jsonedit

import (
	"errors"
	"testing"
)

func TestAnInsertFollowsTheLayoutAndARemovalUndoesIt(t *testing.T) {
	for before, want := range map[string]string{
		`{"a": 1}`:                   `{"a": 1, "b": [1, 2]}`,
		"{\r\n\t\"a\": 1\r\n}":       "{\r\n\t\"a\": 1,\r\n\t\"b\": [1, 2]\r\n}",
		"{\n  \"a\": 1, // why\n}\n": "{\n  \"a\": 1, // why\n  \"b\": [1, 2],\n}\n",
	} {
		d, err := New([]byte(before))
		if err != nil {
			t.Fatal(err)
		}
		err = d.Insert(d.Root(), "b", Marshal([]int{1, 2}))
		got := string(d.Text())
		if err = errors.Join(err, d.Remove(d.Root(), 1)); err != nil || got != want || string(d.Text()) != before {
			t.Errorf("%q became %q, then %q: %v", before, got, d.Text(), err)
		}
	}
}
