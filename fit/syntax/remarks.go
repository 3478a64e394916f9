package syntax

import (
	"fmt"
	"slices"
	"strings"

	"mcstudy/internal/formula"
)

// Remarks returns sentences that whoever reads the model's estimates should see:
// about factors whose scale is set twice, and how each exploratory block's
// parameters are rotated.
func (m *Model) Remarks() []string {
	remarks := m.ScaleRemarks()
	for _, block := range m.Blocks {
		if len(block.Factors) == 1 {
			continue
		}
		var zeros []string
		for i, anchor := range block.Anchors {
			zeros = append(zeros, fmt.Sprintf("%s on %s", anchor, strings.Join(block.Factors[i+1:], ", ")))
		}
		remarks = append(remarks, fmt.Sprintf("The loadings of the block %q are unrotated, in echelon form: "+
			"its factors are uncorrelated, and these loadings are zero: %s. The chi-square and the criteria "+
			"are the same under any rotation.", block.Name, strings.Join(zeros, "; ")))
	}
	return remarks
}

// ScaleRemarks returns those of the Remarks that hold under any rotation. Each is
// about a factor with both a fixed marker and a fixed variance.
func (m *Model) ScaleRemarks() []string {
	first := map[string]Param{} // each factor's first loading
	estimated := map[string]bool{}
	for _, p := range slices.Backward(m.Params) {
		if p.Op == Loading {
			first[p.Lhs] = p
			estimated[p.Lhs] = estimated[p.Lhs] || p.Free != 0
		}
	}
	var remarks []string
	for _, variance := range m.Params {
		if variance.Op != Covariance || variance.Lhs != variance.Rhs || variance.Value == 0 {
			continue
		}
		// Where every loading was given a value, the scale was surely meant.
		marker := first[variance.Lhs]
		if marker.Value == 0 || !marker.Marker && !estimated[variance.Lhs] {
			continue
		}
		remarks = append(remarks, fmt.Sprintf("%s has both a fixed marker (%s is %v) and a fixed variance (%v). "+
			"Either sets its scale, so the two together restrict the fit. Unless that is meant, "+
			"write NA*%s to free the marker, or leave the variance free.",
			marker.Lhs, marker.Name(), marker.Value, variance.Value, formula.FormatName(marker.Rhs)))
	}
	return remarks
}
