package jumpsem

import (
	"io"
	"math"

	"mcstudy/study"
	"mcstudy/study/report"
)

type rankingJSON struct {
	N        int64 `json:"n"`
	Kept     int64 `json:"kept"`
	Selected struct {
		QAIC, QBIC string
	} `json:"selected"`
	Models []modelJSON `json:"models"`
}

type modelJSON struct {
	Name          string       `json:"name"`
	Status        study.Status `json:"status"`
	Message       string       `json:"message,omitempty"`
	Q             int          `json:"q"`
	H, QAIC, QBIC report.Float
	ChiSq         report.Float       `json:"chisq"`
	DF            int                `json:"df"`
	PValue        report.Float       `json:"pvalue"`
	CFI           report.Float       `json:"cfi"`
	TLI           report.Float       `json:"tli"`
	RMSEA         report.Float       `json:"rmsea"`
	SRMR          report.Float       `json:"srmr"`
	Parameters    []parameterJSON    `json:"parameters"`
	Fixed         []parameterJSON    `json:"fixed"`
	Modifications []modificationJSON `json:"modification_indices"`
}

type parameterJSON struct {
	Name         string       `json:"name"`
	Label        string       `json:"label,omitempty"`
	Estimate     report.Float `json:"estimate"`
	SE           report.Float `json:"se"`
	Standardized report.Float `json:"standardized"`
	fixed        bool
}

type modificationJSON struct {
	Name   string       `json:"name"`
	Index  report.Float `json:"mi"`
	Change report.Float `json:"epc"`
}

// parameters returns the rows of a successful fit's parameter table, and then
// its definitions.
func (m *Ranked) parameters() []parameterJSON {
	var all []parameterJSON
	for _, p := range m.Analysis.Parameters {
		all = append(all, parameterJSON{p.Name(), p.Label, report.Float(p.Estimate), report.Float(p.SE), report.Float(p.Standardized), p.Free == 0})
	}
	for _, d := range m.Analysis.Defined {
		all = append(all, parameterJSON{d.Name, "", report.Float(d.Estimate), report.Float(d.SE), report.Float(d.Standardized), false})
	}
	return all
}

// WriteJSON writes the ranking as docs/fit.md describes it, with the models in
// the order of the config.
func (r *Ranking) WriteJSON(w io.Writer) error {
	out := rankingJSON{N: r.N, Kept: r.Kept}
	out.Selected.QAIC, out.Selected.QBIC = r.Selected()
	for _, m := range r.Models {
		out.Models = append(out.Models, m.json())
	}
	return report.WriteJSON(w, out)
}

func (m *Ranked) json() modelJSON {
	nan := report.Float(math.NaN())
	j := modelJSON{
		Name: m.Name, Status: m.Status, Q: m.Q, DF: m.DF,
		H: report.Float(m.H), QAIC: report.Float(m.Criteria[qaic]), QBIC: report.Float(m.Criteria[qbic]), ChiSq: report.Float(m.ChiSq),
		PValue: nan, CFI: nan, TLI: nan, RMSEA: nan, SRMR: nan,
		Parameters: []parameterJSON{}, Fixed: []parameterJSON{}, Modifications: []modificationJSON{},
	}
	if m.Err != nil {
		j.Message = m.Err.Error()
		return j
	}
	a := m.Analysis
	j.PValue, j.CFI, j.TLI = report.Float(a.PValue), report.Float(a.CFI), report.Float(a.TLI)
	j.RMSEA, j.SRMR = report.Float(a.RMSEA), report.Float(a.SRMR)
	for _, p := range m.parameters() {
		if p.fixed {
			j.Fixed = append(j.Fixed, p)
		} else {
			j.Parameters = append(j.Parameters, p)
		}
	}
	for _, mod := range a.Modifications {
		j.Modifications = append(j.Modifications, modificationJSON{mod.Name(), report.Float(mod.Index), report.Float(mod.Change)})
	}
	return j
}
