package study

import (
	"cmp"
	"encoding/json"
	"io"
	"path/filepath"
	"runtime"
	"time"

	"mcstudy/study/report"
)

// RunInfo says how results were made.
type RunInfo struct {
	Version string
	Command string  // that repeats the run
	Config  *Config // may be nil
	Kernel  string
	Workers int
	Started time.Time
}

// WriteResults writes the CSV files, run.json and all that [Publish] writes into
// dir, which it creates. Each file is replaced in one step.
func (s *Summary) WriteResults(dir string, info RunInfo) (undrawn []string, err error) {
	out, err := newFolder(dir)
	if err != nil {
		return nil, err
	}
	out.write("estimates.csv", s.WriteEstimates)
	out.write("fits.csv", s.WriteFits)
	if len(s.Plan.Criteria) > 0 {
		out.write("selection.csv", s.WriteSelection)
	}
	if len(s.Plan.Measures.Names) > 0 {
		out.write(s.Plan.Measures.File+".csv", s.WriteMeasures)
	}
	if s.series != nil {
		out.write("keys.csv", s.writeKeys)
	}
	out.write("run.json", func(w io.Writer) error { return s.writeRun(w, info) })

	d := s.Document()
	d.Method = report.Paragraphs(s.Plan.Method + "\n\nA failed fit is counted and never redrawn, and each model's summaries cover its successful fits. " +
		"A replicate depends only on the seed, its design and its number, so the results repeat exactly with any number of workers.")
	d.Repeat = info.Listings()
	undrawn, err = Publish(dir, d, s.Figures())
	return undrawn, cmp.Or(out.replaceEarlier(), err)
}

// Listings returns what a reader needs to repeat the run.
func (info RunInfo) Listings() []report.Listing {
	if info.Config == nil {
		return nil
	}
	return []report.Listing{
		{Title: "The command, with mcstudy " + info.Version, Text: info.Command},
		{Title: filepath.Base(info.Config.Path), Text: info.Config.file.Text()},
	}
}

// writeRun writes the version, the config with its overrides, the machine, and
// the time from the start until now.
func (s *Summary) writeRun(w io.Writer, info RunInfo) error {
	type (
		axis struct {
			Name   string  `json:"name"`
			Levels []Level `json:"levels"`
		}
		machine struct {
			OS         string `json:"os"`
			Arch       string `json:"arch"`
			Go         string `json:"go"`
			Processors int    `json:"processors"`
			Workers    int    `json:"workers"`
			Kernel     string `json:"kernel"`
		}
		timing struct {
			Started time.Time `json:"started"`
			Seconds float64   `json:"seconds"`
			Tally
		}
	)
	run := struct {
		Version    string         `json:"version"`
		Seed       uint64         `json:"seed"`
		Replicates int            `json:"replicates"`
		Partial    bool           `json:"partial"`
		Design     []axis         `json:"design"`
		Config     json.Marshaler `json:"config"`
		Machine    machine        `json:"machine"`
		Timing     timing         `json:"timing"`
	}{
		Version: info.Version, Seed: s.Plan.Seed, Replicates: s.Plan.Replicates, Partial: s.Partial(),
		Machine: machine{runtime.GOOS, runtime.GOARCH, runtime.Version(), runtime.NumCPU(), defaultWorkers(info.Workers), info.Kernel},
		Timing:  timing{info.Started.UTC().Truncate(time.Second), time.Since(info.Started).Round(time.Millisecond).Seconds(), s.Tally},
	}
	for _, a := range s.Plan.Grid {
		run.Design = append(run.Design, axis(a))
	}
	if info.Config != nil {
		run.Config = info.Config.file
	}
	return report.WriteJSON(w, run)
}

// MarshalJSON returns the level as a JSON string or number.
func (l Level) MarshalJSON() ([]byte, error) {
	if l.Word != "" {
		return json.Marshal(l.Word)
	}
	return json.Marshal(l.Number)
}
