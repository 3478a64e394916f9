package syntax

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	tokEnd tokenKind = iota
	tokName
	tokNumber
	tokString
	tokSymbol
)

type token struct {
	kind    tokenKind
	text    string // without quotes
	number  float64
	offset  int
	quoted  bool // a name in backticks, which is never a keyword
	newLine bool // first on its line
}

func (t token) is(symbol string) bool { return t.kind == tokSymbol && t.text == symbol }

func (t token) isKeyword(word string) bool { return t.kind == tokName && !t.quoted && t.text == word }

func (t token) String() string {
	if t.kind == tokEnd {
		return "the end of the model"
	}
	return strconv.Quote(t.text)
}

var (
	numberPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	// As in lavaan, "= ~" and "~ ~" may hold spaces.
	symbolPattern = regexp.MustCompile(`^([=~][ \t]*~|~\*~|<~|:=|==|[-+*/^?(),;:<>|~])`)
)

// A scanner yields tokens one at a time, so that a model past the limits is
// refused without being read to its end. After the first error it yields only
// tokEnd, which ends every loop in the parser.
type scanner struct {
	src string
	pos int
	tok token
	err *Error
}

func (s *scanner) fail(offset int, format string, args ...any) {
	if s.err == nil {
		s.err = errorf(offset, format, args...)
	}
	s.pos = len(s.src)
	s.tok = token{offset: s.pos}
}

// next returns the current token and moves past it.
func (s *scanner) next() token {
	current := s.tok
	newLine := s.skipBlanks()
	s.tok = token{offset: s.pos, newLine: newLine}
	if s.pos < len(s.src) {
		s.scanToken(s.src[s.pos:])
	}
	return current
}

// accept moves past the current token if it is the symbol.
func (s *scanner) accept(symbol string) bool {
	if !s.tok.is(symbol) {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expect(symbol string) {
	if !s.accept(symbol) {
		s.fail(s.tok.offset, "expected %q, found %v", symbol, s.tok)
	}
}

// skipBlanks skips spaces and comments, and reports whether a line ended.
func (s *scanner) skipBlanks() (newLine bool) {
	comment := false
	for i, r := range s.src[s.pos:] {
		switch {
		case r == '\n' || r == '\r':
			newLine, comment = true, false
		case r == '#' || r == '!':
			comment = true
		case !comment && !unicode.IsSpace(r):
			s.pos += i
			return newLine
		}
	}
	s.pos = len(s.src)
	return newLine
}

func (s *scanner) scanToken(rest string) {
	r, _ := utf8.DecodeRuneInString(rest)
	if n := nameLength(rest); n > 0 {
		s.emit(tokName, rest[:n], n)
	} else if r == '`' || r == '"' || r == '\'' {
		s.scanQuoted(rest)
	} else if text := symbolPattern.FindString(rest); text != "" {
		s.emit(tokSymbol, strings.Join(strings.Fields(text), ""), len(text))
	} else if text := numberPattern.FindString(rest); text != "" {
		s.scanNumber(text, rest[len(text):])
	} else if r == '=' {
		s.fail(s.pos, `"=" is not an operator; use =~, ~, ~~, :=, ==, < or >`)
	} else {
		s.fail(s.pos, "unexpected character %#U; a name that holds it needs backticks", r)
	}
}

func (s *scanner) emit(kind tokenKind, text string, width int) {
	if len(text) > maxName {
		s.fail(s.pos, "a name or number may be at most %d bytes long", maxName)
		return
	}
	s.tok.kind, s.tok.text = kind, text
	s.pos += width
}

func (s *scanner) scanNumber(text, after string) {
	x, err := strconv.ParseFloat(text, 64)
	switch n := nameLength(after); {
	case n > 0:
		s.fail(s.pos, "%.40q is neither a number nor a name: join a value to a name with *, "+
			"and put a name that starts with a digit in backticks", text+after[:n])
	case err != nil:
		s.fail(s.pos, "the number %.40s is too large", text)
	default:
		s.tok.number = x
		s.emit(tokNumber, text, len(text))
	}
}

func (s *scanner) scanQuoted(rest string) {
	quote := rest[:1]
	n := strings.IndexAny(rest[1:], quote+"\r\n")
	switch {
	case n < 0 || rest[1+n] != rest[0]:
		s.fail(s.pos, "this %s is not closed on its line", quote)
	case n == 0:
		s.fail(s.pos, "a name or label cannot be empty")
	case quote == "`":
		s.tok.quoted = true
		s.emit(tokName, rest[1:1+n], n+2)
	default:
		s.emit(tokString, rest[1:1+n], n+2)
	}
}

// nameLength returns the length of the bare name that starts s, or 0.
func nameLength(s string) int {
	for i, r := range s {
		switch {
		case unicode.IsLetter(r) || r == '_' || r == '.':
		case i == 1 && s[0] == '.' && unicode.IsDigit(r):
			return 0 // a number such as .5
		case i > 0 && (unicode.IsNumber(r) || unicode.IsMark(r)):
		default:
			return i
		}
	}
	return len(s)
}
