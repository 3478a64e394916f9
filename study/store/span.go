package store

import (
	"fmt"
	"iter"
	"sort"
	"strings"
)

// A Span is the replicates from First to Last, which is none if Last < First.
type Span struct{ First, Last int }

func (s Span) length() int { return max(s.Last-s.First+1, 0) }

func (s Span) intersect(t Span) Span { return Span{max(s.First, t.First), min(s.Last, t.Last)} }

// Spans are spans in increasing order, none empty, with gaps between them.
type Spans []Span

// Len returns the number of replicates.
func (s Spans) Len() int {
	n := 0
	for _, span := range s {
		n += span.length()
	}
	return n
}

// All yields the replicates in order.
func (s Spans) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, span := range s {
			for r := span.First; r <= span.Last; r++ {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// from returns the spans that end at or after a replicate.
func (s Spans) from(replicate int) Spans {
	return s[sort.Search(len(s), func(i int) bool { return s[i].Last >= replicate }):]
}

// Has reports whether a replicate is in s.
func (s Spans) Has(replicate int) bool {
	s = s.from(replicate)
	return len(s) > 0 && s[0].First <= replicate
}

// Missing returns the parts of want that are not in s.
func (s Spans) Missing(want Span) Spans {
	var gaps Spans
	for _, span := range s.from(want.First) {
		if span.First > want.Last {
			break
		}
		gaps = gaps.with(Span{want.First, span.First - 1})
		want.First = span.Last + 1
	}
	return gaps.with(want)
}

// Intersect returns the replicates that are in both s and t.
func (s Spans) Intersect(t Spans) Spans {
	var both Spans
	for len(s) > 0 && len(t) > 0 {
		both = both.with(s[0].intersect(t[0]))
		if s[0].Last < t[0].Last {
			s = s[1:]
		} else {
			t = t[1:]
		}
	}
	return both
}

// contains reports whether every replicate of t is in s.
func (s Spans) contains(t Spans) bool { return s.Intersect(t).Len() == t.Len() }

// with appends a span that starts after all of s.
func (s Spans) with(span Span) Spans {
	switch n := len(s); {
	case span.Last < span.First:
	case n > 0 && s[n-1].Last+1 == span.First:
		s[n-1].Last = span.Last
	default:
		s = append(s, span)
	}
	return s
}

// String lists the first few spans: "1-8, 11, 17-24".
func (s Spans) String() string {
	const most = 8
	var parts []string
	for _, span := range s[:min(len(s), most)] {
		if span.First == span.Last {
			parts = append(parts, fmt.Sprint(span.First))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", span.First, span.Last))
		}
	}
	if len(s) > most {
		parts = append(parts, fmt.Sprintf("and %d more", s[most:].Len()))
	}
	return strings.Join(parts, ", ")
}
