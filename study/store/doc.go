// Package store keeps replicates in a folder of immutable Parquet files, whose
// format docs/store.md describes.
//
// The unit is a [Series]: one model's fits in one cell, under a key that stands
// for everything that determines them. Each file is written in one step under a
// name of its own, and lists what it holds. So any number of processes can add
// to a folder without a lock, and files copied into it simply count. A
// replicate that is stored twice is read once.
//
// A [Store] is the folder as [Open] found it, and is safe for concurrent use. A
// [Writer] adds files, and serves one goroutine at a time.
package store
