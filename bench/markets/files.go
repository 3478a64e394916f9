package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

func seriesName(a int) string { return "x" + strconv.Itoa(a+1) }

// config returns a config with only the kind of values and the candidates. "under"
// omits the cross-loading, and "over" adds the last series to the first factor.
func (m market) config() []byte {
	half := m.p / factors
	var names []string
	for a := range m.p {
		names = append(names, seriesName(a))
	}
	text := []byte("[data]\nvalues = \"prices\"\n")
	add := func(name, first, second string) {
		text = fmt.Appendf(text, "[[candidate]]\nname = %q\nmodel = \"f1 =~ %s%s; f2 =~ %s%s\"\n",
			name, strings.Join(names[:half], " + "), first, strings.Join(names[half:], " + "), second)
	}
	add("true", "", " + "+names[half-1])
	add("over", " + "+names[m.p-1], " + "+names[half-1])
	if m.hasUnder() {
		add("under", "", "")
	}
	return text
}

// hasUnder reports whether "under" is a candidate.
func (m market) hasUnder() bool { return m.p == len(openPrice) }

// csv simulates the path, and appends it to text: ticks as a row for each trade,
// and bars as a row for each minute.
func (s *path) csv(text []byte) []byte {
	ticks := s.steps > 1 && !s.averaged
	names := make([]string, s.p)
	for a := range names {
		names[a] = seriesName(a)
	}
	if ticks {
		text = append(text, "time,symbol,price\n"...)
	} else {
		text = append(text, "time,"+strings.Join(names, ",")+"\n"...)
	}

	var open time.Time
	var stamp []byte
	setStamp := func(step int) {
		stamp = open.Add(time.Duration(step)*time.Minute/time.Duration(s.steps)).AppendFormat(stamp[:0], time.RFC3339)
	}
	writeTrades := func(step int, prices []float64, traded []bool) {
		setStamp(step)
		for a, price := range prices {
			if traded[a] {
				text = append(append(append(text, stamp...), ','), names[a]...)
				text = append(appendPrice(text, price), '\n')
			}
		}
	}
	writeBar := func(step int, prices []float64, _ []bool) {
		setStamp(step)
		text = append(text, stamp...)
		for _, price := range prices {
			text = appendPrice(text, price)
		}
		text = append(text, '\n')
	}
	observe := writeBar
	switch {
	case ticks:
		observe = writeTrades
	case s.averaged:
		observe = s.averaging(writeBar)
	}
	for day := range s.days {
		open = time.Date(2024, time.January, 8+day/5*7+day%5, 9, 30, 0, 0, time.UTC) // weekdays
		s.day(observe)
	}
	return text
}

// averaging returns an observer that hands each minute's geometric means to write.
func (s *path) averaging(write observer) observer {
	products := make([]float64, s.p)
	return func(step int, prices []float64, _ []bool) {
		if step == 0 {
			return
		}
		for a, price := range prices {
			if step%s.steps == 1 {
				products[a] = 1
			}
			products[a] *= price
		}
		if step%s.steps == 0 {
			for a, product := range products {
				products[a] = math.Pow(product, 1/float64(s.steps))
			}
			write(step, products, nil)
		}
	}
}

// appendPrice appends a comma and the price, to nine decimals at most.
func appendPrice(text []byte, price float64) []byte {
	return strconv.AppendFloat(append(text, ','), math.Round(price*1e9)/1e9, 'f', -1, 64)
}
