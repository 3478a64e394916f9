// Package report holds one model of a document, made of paragraphs, tables and
// figures, and writers that format it as text, Markdown, LaTeX and HTML. The
// writers compute nothing and change nothing, so they may run at the same time.
//
// All text in a document is plain: each writer escapes it for its own format,
// so names that users chose appear as they were typed.
package report
