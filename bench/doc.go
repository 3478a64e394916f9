// Package bench times whole studies through the Go API, at sizes ten times
// apart, so that growth faster than the job shows as a rising time per
// replicate. Its subfolders hold the commands that compare revisions and peers.
// See docs/performance.md.
package bench
