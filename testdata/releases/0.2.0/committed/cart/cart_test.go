package cart

import "testing"

func TestTotal(t *testing.T) {
	if Total(2) != 6 {
		t.Error("wrong total")
	}
}
