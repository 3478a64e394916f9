package datafit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"

	"mcstudy/fit/selection"
	"mcstudy/study/report"
)

type rankingJSON struct {
	N        int64               `json:"n"`
	Kept     int64               `json:"kept"`
	Selected byCriterion[string] `json:"selected"`
	Models   []modelJSON         `json:"models"`
	*summaryJSON
}

type summaryJSON struct {
	Data       dataJSON        `json:"data"`
	Threshold  ruleJSON        `json:"threshold"`
	Thresholds []thresholdJSON `json:"thresholds,omitempty"`
	Jumps      []jumpJSON      `json:"jumps"`
}

type dataJSON struct {
	Rows    int      `json:"rows"`
	Step    string   `json:"step"`
	First   string   `json:"first"`
	Last    string   `json:"last"`
	Gaps    int      `json:"gaps"`
	Missing int      `json:"missing"`
	Padded  int      `json:"padded"`
	Remarks []string `json:"remarks"`
}

type ruleJSON struct {
	D, T         float64
	Rho          float64      `json:"rho"`
	Cutoff       report.Float `json:"cutoff"`
	Standardised bool         `json:"standardized"`
}

type thresholdJSON struct {
	D          float64
	Rho        float64      `json:"rho"`
	Dropped    report.Float `json:"dropped"`
	QAIC, QBIC string
	Lead       report.Float        `json:"qbic_lead"`
	Selected   byCriterion[string] `json:"selected"`
}

type jumpJSON struct {
	Time   string       `json:"time"`
	Size   report.Float `json:"size"`
	Series string       `json:"series"`
}

// robustJSON is what a fit to data adds to a model.
type robustJSON struct {
	ScaledChiSq report.Float `json:"chisq_scaled"`
	Scaling     report.Float `json:"scaling_factor"`
	PlainPValue report.Float `json:"pvalue_plain"`
	RobustCFI   report.Float `json:"cfi_robust"`
	RobustTLI   report.Float `json:"tli_robust"`
	RobustRMSEA report.Float `json:"rmsea_robust"`
}

type modelJSON struct {
	Name          string   `json:"name"`
	Status        string   `json:"status"`
	Message       string   `json:"message,omitempty"`
	Remarks       []string `json:"remarks"`
	Q             int      `json:"q"`
	H, QAIC, QBIC report.Float
	Criteria      byCriterion[report.Float] `json:"criteria"`
	ChiSq         report.Float              `json:"chisq"`
	DF            int                       `json:"df"`
	PValue        report.Float              `json:"pvalue"`
	CFI           report.Float              `json:"cfi"`
	TLI           report.Float              `json:"tli"`
	RMSEA         report.Float              `json:"rmsea"`
	SRMR          report.Float              `json:"srmr"`
	*robustJSON
	Parameters    []parameterJSON    `json:"parameters"`
	Fixed         []parameterJSON    `json:"fixed"`
	Modifications []modificationJSON `json:"modification_indices"`
}

type parameterJSON struct {
	Name         string       `json:"name"`
	Label        string       `json:"label,omitempty"`
	Estimate     report.Float `json:"estimate"`
	SE           report.Float `json:"se"`
	PlainSE      report.Float `json:"se_plain"`
	Standardized report.Float `json:"standardized"`
}

type modificationJSON struct {
	Name   string       `json:"name"`
	Index  report.Float `json:"mi"`
	Change report.Float `json:"epc"`
}

// byCriterion is a JSON object with a value for each criterion, in their order.
type byCriterion[T any] struct {
	criteria []*selection.Criterion
	value    func(*selection.Criterion) T
}

// MarshalJSON implements [json.Marshaler].
func (b byCriterion[T]) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, c := range b.criteria {
		name, _ := json.Marshal(c.Name) // Text always has a JSON form.
		value, err := json.Marshal(b.value(c))
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Appendf(nil, "%s:%s", name, value))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// WriteJSON writes the ranking as docs/fit.md describes it, with the models in
// the order of the config.
func (r *Ranking) WriteJSON(w io.Writer) error {
	out := rankingJSON{N: r.N, Kept: r.Kept, Selected: byCriterion[string]{r.Criteria, r.Selected}}
	for _, m := range r.Models {
		out.Models = append(out.Models, m.json(r.Criteria, r.Data != nil))
	}
	if r.Data != nil {
		out.summaryJSON = r.summaryJSON()
	}
	return report.WriteJSON(w, out)
}

func (r *Ranking) summaryJSON() *summaryJSON {
	d := r.Data
	j := &summaryJSON{
		Data: dataJSON{
			Rows: d.Rows, Step: d.Step, First: d.First, Last: d.Last,
			Gaps: d.Gaps, Missing: d.Missing, Padded: d.Padded, Remarks: append([]string{}, d.Remarks...),
		},
		Threshold: ruleJSON{d.Rule.D, d.Rule.T, d.Rule.Rho, report.Float(d.Cutoff), d.Standardised},
		Jumps:     []jumpJSON{},
	}
	for _, t := range r.Thresholds {
		j.Thresholds = append(j.Thresholds, thresholdJSON{
			D:        t.Rule.D,
			Rho:      t.Rule.Rho,
			Dropped:  report.Float(t.Dropped),
			QAIC:     t.selected(selection.QAIC),
			QBIC:     t.selected(selection.QBIC),
			Lead:     report.Float(t.lead(selection.QBIC)),
			Selected: byCriterion[string]{r.Criteria, t.selected},
		})
	}
	for _, jump := range d.Jumps {
		j.Jumps = append(j.Jumps, jumpJSON{jump.Time, report.Float(jump.Size), jump.Series})
	}
	return j
}

func (m *Model) json(criteria []*selection.Criterion, robust bool) modelJSON {
	value := func(c *selection.Criterion) report.Float { return report.Float(m.Value(c)) }
	nan := report.Float(math.NaN())
	j := modelJSON{
		Name: m.Name, Status: m.Status.String(), Q: m.Model.Q(), DF: m.Model.DF(), Remarks: m.remarks(),
		H: report.Float(m.Inputs.H), ChiSq: report.Float(m.Inputs.ChiSq),
		QAIC: value(selection.QAIC), QBIC: value(selection.QBIC), Criteria: byCriterion[report.Float]{criteria, value},
		PValue: nan, CFI: nan, TLI: nan, RMSEA: nan, SRMR: nan,
		Parameters: []parameterJSON{}, Fixed: []parameterJSON{}, Modifications: []modificationJSON{},
	}
	if m.Err != nil {
		j.Message = m.Err.Error()
		return j
	}
	a := m.Analysis
	j.PValue = report.Float(a.PValue)
	j.CFI, j.TLI = report.Float(a.CFI), report.Float(a.TLI)
	j.RMSEA, j.SRMR = report.Float(a.RMSEA), report.Float(a.SRMR)
	if robust {
		j.robustJSON = &robustJSON{
			report.Float(a.ScaledChiSq), report.Float(a.Scaling), report.Float(a.PlainPValue),
			report.Float(a.RobustCFI), report.Float(a.RobustTLI), report.Float(a.RobustRMSEA),
		}
	}
	for _, e := range m.estimates() {
		p := parameterJSON{
			e.name, e.label, report.Float(e.value), report.Float(e.se), report.Float(e.plainSE),
			report.Float(e.standardised),
		}
		if e.fixed {
			j.Fixed = append(j.Fixed, p)
		} else {
			j.Parameters = append(j.Parameters, p)
		}
	}
	for _, mod := range a.Modifications {
		j.Modifications = append(j.Modifications,
			modificationJSON{mod.Name(), report.Float(mod.Index), report.Float(mod.Change)})
	}
	return j
}
