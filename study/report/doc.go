// Package report defines a document of paragraphs, tables and figures, and
// formats it as text, Markdown, LaTeX and HTML. Formatting computes no
// statistics and does not modify the document, so it is safe for concurrent use.
//
// All text in a document is plain. Each format escapes it as needed, so names
// that users chose appear unchanged.
package report
