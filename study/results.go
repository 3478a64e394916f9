package study

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"mcstudy/internal/atomicfile"
	"mcstudy/study/report"
)

// WriteResults writes the CSV files and the tables into dir, which it creates.
// Each file is replaced in one step.
func (s *Summary) WriteResults(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var g errgroup.Group
	write := func(name string, contents func(io.Writer) error) {
		g.Go(func() error { return atomicfile.Write(filepath.Join(dir, name), contents) })
	}
	write("estimates.csv", s.WriteEstimates)
	write("fits.csv", s.WriteFits)
	if len(s.Plan.Criteria) > 0 {
		write("selection.csv", s.WriteSelection)
	}
	if len(s.Plan.Measures.Names) > 0 {
		write(s.Plan.Measures.File+".csv", s.WriteMeasures)
	}
	if s.series != nil {
		write("keys.csv", s.writeKeys)
	}
	write("tables.md", s.Document().WriteMarkdown)
	return g.Wait()
}

// RunInfo says how results were made.
type RunInfo struct {
	Version string
	Config  *Config
	Kernel  string
	Workers int
	Started time.Time
}

// WriteRun writes run.json into dir: the version, the config with its
// overrides and defaults, the machine, and the time from the start until now.
func (s *Summary) WriteRun(dir string, info RunInfo) error {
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
		Version: info.Version, Seed: s.Plan.Seed, Replicates: s.Plan.Replicates, Partial: s.Partial(), Config: info.Config.file,
		Machine: machine{runtime.GOOS, runtime.GOARCH, runtime.Version(), runtime.NumCPU(), defaultWorkers(info.Workers), info.Kernel},
		Timing:  timing{info.Started.UTC().Truncate(time.Second), time.Since(info.Started).Round(time.Millisecond).Seconds(), s.Tally},
	}
	for _, a := range s.Plan.Grid {
		run.Design = append(run.Design, axis(a))
	}
	return atomicfile.Write(filepath.Join(dir, "run.json"), func(w io.Writer) error {
		return report.WriteJSON(w, run)
	})
}

// MarshalJSON returns the level as a JSON string or number.
func (l Level) MarshalJSON() ([]byte, error) {
	if l.Word != "" {
		return json.Marshal(l.Word)
	}
	return json.Marshal(l.Number)
}
