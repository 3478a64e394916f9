package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// markdownEscaper escapes the characters that CommonMark and GitHub read as inline markup.
var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`,
	"&", `\&`, "|", `\|`, "~", `\~`, "$", `\$`, "#", `\#`)

func markdown(s string) string {
	return markdownEscaper.Replace(strings.Join(strings.Fields(s), " "))
}

// WriteMarkdown formats the document as Markdown with GitHub's tables.
func (d *Document) WriteMarkdown(w io.Writer) error {
	out := bufio.NewWriter(w)
	paragraphs := func(ps []string) {
		for _, p := range ps {
			fmt.Fprintf(out, "\n%s\n", markdown(p))
		}
	}
	line := func(row Row) {
		for _, c := range row {
			fmt.Fprint(out, "| ", markdown(c.String()), " ")
		}
		fmt.Fprintln(out, "|")
	}
	fmt.Fprintf(out, "# %s\n", markdown(d.Title))
	paragraphs(d.Alerts)
	paragraphs(d.Findings)
	for i, t := range d.Tables {
		fmt.Fprintf(out, "\n**Table %d.** %s\n\n", i+1, markdown(t.Caption))
		line(t.Head)
		fmt.Fprintln(out, strings.Repeat("|:--", t.Stubs)+strings.Repeat("|--:", len(t.Head)-t.Stubs)+"|")
		for _, g := range t.Groups {
			for _, row := range g {
				line(row)
			}
		}
		paragraphs(t.Notes)
	}
	paragraphs(d.Notes)
	return out.Flush()
}
