package rtype

import "testing"

func TestRuntimeIsAsExpected(t *testing.T) {
	if err := Check(); err != nil {
		t.Fatal(err)
	}
}
