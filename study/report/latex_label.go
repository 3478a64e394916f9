package report

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// labels returns a distinct LaTeX label for each table, of the form tab:study:table. A label does not depend on the
// table's place, so a paper's references survive a run that has more tables or fewer.
func (d *Document) labels() []string {
	study := cmp.Or(slug(d.Name), slug(d.Title), "study")
	labels := make([]string, len(d.Tables))
	uses := map[string]int{}
	for i, t := range d.Tables {
		name := t.Name
		if name == "" {
			name = strings.TrimPrefix(t.Caption, "The ")
			for _, end := range []string{", ", ": ", ". "} {
				name, _, _ = strings.Cut(name, end)
			}
		}
		label := "tab:" + study + ":" + cmp.Or(slug(name), "table")
		uses[label]++
		if uses[label] > 1 {
			label += fmt.Sprint(":", uses[label])
		}
		labels[i] = label
	}
	return labels
}

// slug returns the words of s in lower-case ASCII, joined by hyphens. Letters lose their accents, and those of other
// scripts become their code points.
func slug(s string) string {
	var b strings.Builder
	for _, r := range norm.NFKD.String(strings.ToLower(s)) {
		switch {
		case unicode.IsMark(r) || r == '\'' || r == '’':
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			b.WriteByte(' ')
		case r < utf8.RuneSelf:
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, "u%x", r)
		}
	}
	return strings.Join(strings.Fields(b.String()), "-")
}
