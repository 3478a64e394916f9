// Package report holds one model of a document, made of paragraphs and tables,
// and writers that format it. The writers compute nothing.
//
// All text in a document is plain: each writer escapes it for its own format,
// so names that users chose appear as they were typed.
package report
