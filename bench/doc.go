// Package bench times whole studies through the Go API, at sizes ten times
// apart, so that a cost that grows faster than linearly shows as a rising time per
// replicate. Its subfolders hold the commands that compare revisions and other
// programs. See docs/performance.md.
package bench
