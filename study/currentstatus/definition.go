package currentstatus

import "mcstudy/study"

// The JSON of these types is hashed into the keys of stored results. So their names and
// order are part of the stored format, and a new field must be omitted at its default.
type (
	definition struct {
		N        int                `json:"n"`
		Truth    truthDefinition    `json:"truth"`
		Analysis analysisDefinition `json:"analysis"`
	}
	truthDefinition struct {
		Margins      []marginDefinition
		Covariates   []covariateDefinition
		X            variableDefinition
		Clayton      float64
		Examination  examinationDefinition
		Measurements []int
		Sigma2       float64
		Error        int `json:",omitempty"`
	}
	marginDefinition struct {
		Intercept, Slope float64
		Effects          []float64
		Missing          float64
	}
	variableDefinition struct {
		Law      int
		Mean, SD float64
	}
	covariateDefinition struct {
		variableDefinition
		Shift float64
	}
	examinationDefinition struct {
		From, To float64
		Visits   int
		Separate bool
		Delays   []float64 `json:",omitempty"`
	}
	analysisDefinition struct {
		Specific, KnownVariance bool
		Sigma2                  float64
		Baseline                int
		Covariates              [][]int `json:",omitempty"`
		Shared                  []int   `json:",omitempty"`
	}
)

// define returns all that determines the scenario's replicates, besides the seed.
func (sc *scenario) define() string {
	m, o := &sc.truth, &sc.options
	truth := truthDefinition{
		X:       variableDefinition{int(m.X.Law), m.X.Mean, m.X.SD},
		Clayton: m.Clayton, Examination: examinationDefinition(m.Examination),
		Measurements: m.Measurements, Sigma2: m.Sigma2, Error: int(m.Error),
	}
	for _, margin := range m.Margins {
		truth.Margins = append(truth.Margins, marginDefinition(margin))
	}
	for _, z := range m.Covariates {
		variable := variableDefinition{int(z.Law), z.Mean, z.SD}
		truth.Covariates = append(truth.Covariates, covariateDefinition{variable, z.Shift})
	}
	analysis := analysisDefinition{o.Specific, o.KnownVariance, o.Sigma2, int(o.Baseline), o.Covariates, o.Shared}
	return study.Define(definition{sc.n, truth, analysis})
}
