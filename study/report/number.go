package report

import (
	"math"
	"strconv"
	"strings"
)

// Fixed returns x with the given number of decimals. NaN gives an empty cell.
func Fixed(x float64, decimals int) Cell {
	if math.IsNaN(x) {
		return Cell{}
	}
	s := strconv.FormatFloat(x, 'f', decimals, 64)
	if strings.Trim(s, "-0.") == "" {
		s = strings.TrimPrefix(s, "-")
	}
	return Cell{Text: s, Math: texNumber(s)}
}

// Int returns a whole number.
func Int[T int | int64](n T) Cell { return Fixed(float64(n), 0) }

// Number returns x with at most the given number of significant digits, or
// with all that it needs if digits is -1. NaN gives an empty cell.
func Number(x float64, digits int) Cell {
	if math.IsNaN(x) {
		return Cell{}
	}
	s := strconv.FormatFloat(x+0, 'g', digits, 64)
	if mantissa, exponent, ok := strings.Cut(s, "e"); ok {
		e, _ := strconv.Atoi(exponent) // FormatFloat wrote it.
		s = mantissa + "e" + strconv.Itoa(e)
	}
	return Cell{Text: s, Math: texNumber(s)}
}

// Level returns a level of a design at full precision. Whole numbers from 10,000 up
// take exponent form where that is shorter: 5e4.
func Level(x float64) Cell {
	if x != math.Trunc(x) || math.Abs(x) >= 1e15 {
		return Number(x, -1)
	}
	s := strconv.FormatFloat(x, 'f', 0, 64)
	short := strings.Replace(strconv.FormatFloat(x, 'e', -1, 64), "e+0", "e", 1)
	if math.Abs(x) >= 1e4 && len(short) < len(s) {
		s = strings.Replace(short, "+", "", 1)
	}
	return Cell{Text: s, Math: texNumber(s)}
}

// Estimate returns x and its standard error, both rounded to the first
// significant digit of the error, or to its second if the first is 1.
func Estimate(x, se float64) Cell {
	if !(se > 0) || math.IsInf(se, 0) || math.IsNaN(x) || se < 1e-12*math.Abs(x) {
		return Number(x, 4)
	}
	last := int(math.Floor(math.Log10(se / 1.95))) // the power of ten of the last digit shown
	if last >= -7 && last <= 0 {
		c := Fixed(x, -last)
		c.SE = Fixed(se, -last).Text
		return c
	}
	round := func(v float64) Cell { return Number(math.Round(v/math.Pow10(last))*math.Pow10(last), 13) }
	c := round(x)
	c.SE = round(se).Text
	return c
}

// PValue returns a p-value to four decimals, or says that it is smaller.
func PValue(p float64) Cell {
	if p < 0.0001 {
		return Cell{Text: "<0.0001", Math: "<0.0001"}
	}
	return Fixed(p, 4)
}

// Count returns n with commas between its thousands, for use in sentences.
func Count[T int | int64](n T) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Plural returns a count and its noun: "1 cell", "10,000 replicates".
func Plural[T int | int64](n T, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// texNumber returns a formatted number in LaTeX's math mode.
func texNumber(s string) string {
	mantissa, exponent, ok := strings.Cut(s, "e")
	switch {
	case !ok:
		return strings.Replace(s, "Inf", `\infty`, 1)
	case mantissa == "1":
		return "10^{" + exponent + "}"
	}
	return mantissa + `\times10^{` + exponent + "}"
}
