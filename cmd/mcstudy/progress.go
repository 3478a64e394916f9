package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	barSteps = 1_000_000

	// A log gets a line for each tenth of the work, but none sooner than this
	// after the last.
	logInterval = 2 * time.Second
)

// progress shows how far a run has got: as a bar on a terminal, and as a few
// plain lines anywhere else.
type progress struct {
	bar *progressbar.ProgressBar
	log io.Writer

	started, logged time.Time
	tenths          int
}

func newProgress(w io.Writer, quiet bool) *progress {
	if quiet {
		return &progress{}
	}
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return &progress{bar: progressbar.NewOptions(barSteps,
			progressbar.OptionSetWriter(w),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetPredictTime(true),
			progressbar.OptionClearOnFinish())}
	}
	return &progress{log: w, started: time.Now(), logged: time.Now()}
}

func (p *progress) set(share float64) {
	switch {
	case p.bar != nil:
		_ = p.bar.Set(int(share * barSteps)) // A bar that cannot be drawn is no reason to stop.
	case p.log != nil && share < 1 && int(10*share) > p.tenths && time.Since(p.logged) >= logInterval:
		p.tenths, p.logged = int(10*share), time.Now()
		elapsed := time.Since(p.started)
		left := time.Duration(float64(elapsed) * (1 - share) / share)
		fmt.Fprintf(p.log, "mcstudy: %.0f%% done in %v, about %v left\n", 100*share, elapsed.Round(time.Second),
			left.Round(time.Second))
	}
}

func (p *progress) close() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
