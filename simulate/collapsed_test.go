package simulate

import "testing"

func newCollapsed(t testing.TB, m *Model, g Grid, k Kernel) *Collapsed {
	t.Helper()
	c, err := NewCollapsed(m, g, k)
	if err != nil {
		t.Fatal(err)
	}
	return c
}
