// Package store keeps replicates in a folder of Parquet files, whose format
// docs/store-format.md describes.
//
// A [Row] is one replicate of a [Series], which is either one model's fits in
// one cell or the data that they were fitted to. A series has an [ID], which
// stands for what is computed, and [Versions], which say what code computed it.
// Rows are interchangeable if both agree. A replicate that is stored twice is
// read once.
//
// A [Writer] adds files, and is for one goroutine at a time. [Open] finds the
// rows of a folder, and the [Store] that it returns is safe for concurrent use.
// It verifies them first, whereas [OpenLazily] does so as they are read.
// [Compact] merges small files.
//
// Any number of processes can do all three in one folder without a lock, and
// can be killed at any time, because of three rules:
//
//   - A file appears in one step, lists what it holds, and never changes.
//   - A file is removed only after a new file with all its rows is on the disk.
//   - A reader that finds a file gone lists the folder again.
//
// Within the package, a row group is the part of a file that is decoded at
// once, and a run is consecutive replicates of one series in one row group.
package store
