package cart

import "testing"

func TestTotal(t *testing.T) {
	if Total(2) != 8 {
		t.Error("wrong total")
	}
}
