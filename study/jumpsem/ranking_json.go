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
	*readingJSON
}

type readingJSON struct {
	Data struct {
		Rows    int      `json:"rows"`
		Step    string   `json:"step"`
		First   string   `json:"first"`
		Last    string   `json:"last"`
		Gaps    int      `json:"gaps"`
		Missing int      `json:"missing"`
		Padded  int      `json:"padded"`
		Remarks []string `json:"remarks"`
	} `json:"data"`
	Threshold struct {
		D, T         float64
		Rho          float64      `json:"rho"`
		Cutoff       report.Float `json:"cutoff"`
		Standardised bool         `json:"standardized"`
	} `json:"threshold"`
	Trials []trialJSON `json:"thresholds,omitempty"`
	Jumps  []jumpJSON  `json:"jumps"`
}

type trialJSON struct {
	D          float64
	Rho        float64      `json:"rho"`
	Dropped    report.Float `json:"dropped"`
	QAIC, QBIC string
	Lead       report.Float `json:"qbic_lead"`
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
	Name          string       `json:"name"`
	Status        study.Status `json:"status"`
	Message       string       `json:"message,omitempty"`
	Q             int          `json:"q"`
	H, QAIC, QBIC report.Float
	ChiSq         report.Float `json:"chisq"`
	DF            int          `json:"df"`
	PValue        report.Float `json:"pvalue"`
	CFI           report.Float `json:"cfi"`
	TLI           report.Float `json:"tli"`
	RMSEA         report.Float `json:"rmsea"`
	SRMR          report.Float `json:"srmr"`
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
	plain := func(plain, se float64) report.Float {
		if math.IsNaN(plain) { // The analysis is not a robust one.
			return report.Float(se)
		}
		return report.Float(plain)
	}
	var all []parameterJSON
	for _, p := range m.Analysis.Parameters {
		all = append(all, parameterJSON{p.Name(), p.Label, report.Float(p.Estimate), report.Float(p.SE), plain(p.PlainSE, p.SE), report.Float(p.Standardized), p.Free == 0})
	}
	for _, d := range m.Analysis.Defined {
		all = append(all, parameterJSON{d.Name, "", report.Float(d.Estimate), report.Float(d.SE), plain(d.PlainSE, d.SE), report.Float(d.Standardized), false})
	}
	return all
}

// WriteJSON writes the ranking as docs/fit.md describes it, with the models in
// the order of the config.
func (r *Ranking) WriteJSON(w io.Writer) error {
	out := rankingJSON{N: r.N, Kept: r.Kept}
	out.Selected.QAIC, out.Selected.QBIC = r.Selected()
	for _, m := range r.Models {
		out.Models = append(out.Models, m.json(r.Reading != nil))
	}
	if r.Reading != nil {
		out.readingJSON = r.Reading.json(r.Trials)
	}
	return report.WriteJSON(w, out)
}

func (r *Reading) json(trials []Trial) *readingJSON {
	j := &readingJSON{Jumps: []jumpJSON{}}
	d, t := &j.Data, &j.Threshold
	d.Rows, d.Step, d.First, d.Last = r.Rows, r.Step, r.First, r.Last
	d.Gaps, d.Missing, d.Padded, d.Remarks = r.Gaps, r.Missing, r.Padded, append([]string{}, r.Remarks...)
	t.D, t.T, t.Rho, t.Cutoff, t.Standardised = r.Rule.D, r.Rule.T, r.Rule.Rho, report.Float(r.Cutoff), r.Standardised
	for _, trial := range trials {
		byQAIC, byQBIC, lead := trial.selected()
		j.Trials = append(j.Trials, trialJSON{trial.Rule.D, trial.Rule.Rho, report.Float(trial.Dropped), byQAIC, byQBIC, report.Float(lead)})
	}
	for _, jump := range r.Jumps {
		j.Jumps = append(j.Jumps, jumpJSON{jump.Time, report.Float(jump.Size), jump.Series})
	}
	return j
}

func (m *Ranked) json(robust bool) modelJSON {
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
	if robust {
		j.robustJSON = &robustJSON{
			report.Float(a.ScaledChiSq), report.Float(a.Scaling), report.Float(a.PlainPValue),
			report.Float(a.RobustCFI), report.Float(a.RobustTLI), report.Float(a.RobustRMSEA),
		}
	}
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
