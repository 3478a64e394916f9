// Package figure draws a study's charts and heat maps, and turns any drawing
// into SVG and PDF. It computes no statistics.
//
// Series differ in marker and dash as well as in colour, and the colours are
// Okabe and Ito's, so that figures survive grey print and colour blindness.
// Heat maps run from light to dark in one hue. Sizes suit a page: nothing is
// wider than 16.5 cm unless its labels need more. Points that are not finite
// are left out.
//
// All text is plain, and appears as it is given. Drawings are only read, so
// they may be rendered concurrently.
package figure
