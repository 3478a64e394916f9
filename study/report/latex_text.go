package report

import (
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The lower-case Greek letters, and the name of each one's LaTeX command.
const (
	greekLetters = "αβγδεζηθικλμνξπρςστυφχψω"
	greekNames   = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho " +
		"varsigma sigma tau upsilon varphi chi psi omega"
)

// texSymbols returns the LaTeX for each character that needs a command in the
// default OT1 fonts. The typewriter font supplies the rarer ASCII that the
// roman one lacks.
var texSymbols = sync.OnceValue(func() map[rune]string {
	m := map[rune]string{
		'#': `\#`, '%': `\%`, '&': `\&`, '$': `{\char36}`,
		'<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
		'[': `{[}`, ']': `{]}`, '*': `{*}`, // \\ and the rules look ahead for these.
		'\'': `{\usefont{OT1}{cmtt}{m}{n}\char13}`, '`': `{\usefont{OT1}{cmtt}{m}{n}\char18}`,
		'‘': "{`}", '’': "{'}", '“': "{``}", '”': "{''}", '–': "{--}", '—': "{---}", '¡': "{!`}", '¿': "{?`}",
		'~': `$\sim$`, '_': `\_`,
		'−': "$-$", '°': `$^\circ$`, '′': `$'$`, 'ο': "$o$",
	}
	// zip maps the i-th character to the i-th word, put into format.
	zip := func(format, characters, words string) {
		for i, word := range strings.Fields(words) {
			m[[]rune(characters)[i]] = fmt.Sprintf(format, word)
		}
	}
	for _, r := range `^\{}"` {
		m[r] = fmt.Sprintf(`\texttt{\char%d}`, r)
	}
	zip(`{\%s}`, "ßæÆœŒøØłŁı…", "ss ae AE oe OE o O l L i dots")
	zip(`$\%s$`, greekLetters, greekNames)
	zip(`$\%s$`, "ΓΔΘΛΞΠΣΥΦΨΩ", "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega")
	zip(`$\%s$`, "ϵϑϕϖϱµ", "epsilon vartheta phi varpi varrho mu")
	zip(`%s`, "ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "A B E Z H I K M N O P T X")
	zip(`$\%s$`, "×÷±·≤≥≠≈∞→←∈∼ℓ§†", "times div pm cdot le ge ne approx infty to gets in sim ell S dagger")
	zip(`$^%s$`, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0 1 2 3 4 5 6 7 8 9 + -")
	zip(`$_%s$`, "₀₁₂₃₄₅₆₇₈₉", "0 1 2 3 4 5 6 7 8 9")
	return m
})

// The combining marks that OT1 can set, and the command for each.
const (
	marks   = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327"
	accents = "`'^~=u.\"rHvdc"
)

// mayBreak reports whether a word too wide for a cell may break before a character of the given width: after
// punctuation, or where the unbroken part would otherwise fill the cell. The widths are in em.
func mayBreak(previous rune, unbroken, width float64) bool {
	return unbroken+width > widestCell-2 || unicode.IsPunct(previous) && unbroken > widestCell/4
}

// tex returns LaTeX that prints s literally, with runs of white space reduced to one space.
func tex(s string) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(norm.NFC.String(s)) {
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		runes := []rune(word)
		long := ems(word) > widestCell
		unbroken := 0.0 // em since the last place to break
		for i, r := range runes {
			width := ems(string(r))
			if long && i > 0 && mayBreak(runes[i-1], unbroken, width) {
				b.WriteString(`\allowbreak{}`)
				unbroken = 0
			}
			unbroken += width
			inside := i > 0 && i < len(runes)-1
			if r == '\'' && inside && unicode.IsLetter(runes[i-1]) && unicode.IsLetter(runes[i+1]) {
				b.WriteRune(r) // An apostrophe.
				continue
			}
			if i > 0 && r == runes[i-1] && (r == '-' || r == ',') {
				b.WriteString("{}") // No ligature.
			}
			set, _ := texRune(r)
			b.WriteString(set)
		}
	}
	return b.String()
}

// texRune returns the LaTeX for r, or its code point and false if the fonts lack it.
func texRune(r rune) (string, bool) {
	if s, ok := texSymbols()[r]; ok {
		return s, true
	}
	if ' ' <= r && r <= '~' {
		return string(r), true
	}
	// An accented letter decomposes into one byte of ASCII and a combining mark of two bytes.
	parts := norm.NFD.String(string(r))
	i := strings.Index(marks, parts[1:])
	if parts[0] < utf8.RuneSelf && len(parts) == 3 && i >= 0 {
		base, accent := parts[:1], accents[i/2] // Each mark takes two bytes.
		if (base == "i" || base == "j") && accent != 'd' {
			base = `\` + base // No dot under an accent.
		}
		return fmt.Sprintf(`\%c{%s}`, accent, base), true
	}
	return fmt.Sprintf("{[%U]}", r), false
}

// ems estimates the width of s in Computer Modern Roman: exactly for numbers,
// and on the wide side for words.
func ems(s string) float64 {
	width := 0.0
	for _, r := range s {
		switch {
		case '0' <= r && r <= '9':
			width += 0.5
		case strings.ContainsRune(".,:;!il[]|", r):
			width += 0.28
		case strings.ContainsRune(" ()fjrstI", r):
			width += 0.39
		case strings.ContainsRune("mMW%", r):
			width += 0.95
		case 'a' <= r && r <= 'z' && r != 'w':
			width += 0.54
		case r < utf8.RuneSelf && r >= ' ':
			width += 0.78
		default:
			if set, ok := texRune(r); ok {
				width += 0.8
			} else {
				width += 0.5 * float64(len(set))
			}
		}
	}
	return width
}
