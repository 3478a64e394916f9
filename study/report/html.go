package report

import (
	"bufio"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strconv"
	"strings"
	"sync"
)

//go:embed page.html
var pageSource string

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"number": func(index int) int { return index + 1 },
		"grid":   (*Table).html,
		"source": svgSource,
	}).Parse(pageSource))
})

// WriteHTML formats the whole document as one page that has no script and
// loads nothing.
func (d *Document) WriteHTML(w io.Writer) error {
	out := bufio.NewWriter(w)
	if err := page().Execute(out, d); err != nil {
		return err
	}
	return out.Flush()
}

// svgSource returns the src attribute of an img element that holds the drawing. Inside img, an SVG's
// ids and styles do not affect the page, and it cannot run scripts or load anything.
func svgSource(svg []byte) template.HTMLAttr {
	return template.HTMLAttr(`src="data:image/svg+xml;base64,` + base64.StdEncoding.EncodeToString(svg) + `"`)
}

// html returns the head and the bodies of the table. It escapes the cells itself,
// because a template is slow on long tables.
func (t *Table) html() template.HTML {
	var b strings.Builder
	put := func(parts ...string) {
		for _, s := range parts {
			b.WriteString(s)
		}
	}
	columns := t.columns()
	put("<thead><tr>")
	for j, c := range t.Head {
		attributes := ""
		if columns[j].se {
			attributes = ` colspan="2"`
		} else if j >= t.Stubs {
			attributes = ` class="value"`
		}
		put("<th", attributes, ">", c.html(), "</th>")
	}
	put("</tr></thead>\n<tbody>\n")
	for i, g := range t.Groups {
		if t.apart(i) {
			put("</tbody><tbody>\n")
		}
		for _, row := range g {
			put("<tr>")
			for _, c := range row[:t.Stubs] {
				if c.indented() {
					put(`<th class="sub">`, c.html(), "</th>")
				} else {
					put("<th>", c.html(), "</th>")
				}
			}
			for j := t.Stubs; j < len(row); j++ {
				put("<td", paddingStyle(columns[j].padding(row[j])), ">", row[j].html(), "</td>")
				if columns[j].se {
					put(`<td class="se">`, row[j].seCell().html(), "</td>")
				}
			}
			put("</tr>\n")
		}
	}
	put("</tbody>")
	return template.HTML(b.String())
}

// paddingStyle leaves room for the given digits and point. In the page's
// fonts a point is half as wide as a digit.
func paddingStyle(padding string) string {
	if padding == "" {
		return ""
	}
	width := float64(len(padding)) - 0.5*float64(strings.Count(padding, "."))
	return ` style="padding-right:` + strconv.FormatFloat(width, 'f', -1, 64) + `ch"`
}

// htmlMath translates the subset of LaTeX that cells use: powers, a few operators and Greek letters.
var htmlMath = sync.OnceValue(func() *strings.Replacer {
	pairs := []string{
		`\times`, "×", `\infty`, "∞", "^{", "<sup>", "}", "</sup>", "-", "−", "=", " = ", "<", "&lt;", "&", "&amp;",
	}
	for i, name := range strings.Fields(greekNames) {
		pairs = append(pairs, `\`+name, string([]rune(greekLetters)[i]))
	}
	return strings.NewReplacer(pairs...)
})

// html returns the cell without its standard error. It falls back on Text if it cannot translate all of Math.
func (c Cell) html() string {
	s := htmlMath().Replace(c.Math)
	if s == "" || strings.ContainsAny(s, `\{_^`) {
		s = template.HTMLEscapeString(c.Text)
	}
	if c.Star {
		s += `<span class="star">*</span>`
	}
	return s
}
