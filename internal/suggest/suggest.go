// Package suggest formats names for error messages: the likely correction of a
// mistyped name, or a list of names.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// maxLength bounds the quadratic cost of a comparison. Nobody mistypes a
// longer name by hand.
const maxLength = 256

// Nearest returns the known name closest to word, ignoring case, and whether
// it is close enough to be a likely typo: no more than half of the longer of
// the two may differ. Of equally close names, the first wins.
func Nearest(word string, known []string) (string, bool) {
	length := utf8.RuneCountInString(word)
	if length > maxLength {
		return "", false
	}
	word = strings.ToLower(word)
	best := -1 // the index in known
	least := 0 // its distance from word
	for i, name := range known {
		n := utf8.RuneCountInString(name)
		if n > maxLength {
			continue
		}
		d := levenshtein.ComputeDistance(word, strings.ToLower(name))
		// A swap of two letters is two edits. Allow that between names of three
		// letters, so that "roh" finds "rho".
		allowed := max(length, n)
		if allowed == 3 && length == n {
			allowed++
		}
		if d <= allowed/2 && (best < 0 || d < least) {
			best, least = i, d
		}
	}
	if best < 0 {
		return "", false
	}
	return known[best], true
}

// Hint returns a clause to append to an error about word, such as
// `; did you mean "rho"?`, or "" if no known name is close.
func Hint(word string, known []string) string {
	name, ok := Nearest(word, known)
	if !ok {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", name)
}

// List joins names for a message, and cuts a long list short.
func List(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
