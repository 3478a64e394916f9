package main

import (
	"context"
	"errors"
	"flag"
	"os"
	"time"

	"mcstudy/study"
)

// maxWorkers is far more than any machine has processors.
const maxWorkers = 4096

func runCommand(flags *flag.FlagSet) action {
	var f studyFlags
	f.declare(flags)
	f.declareOut(flags)
	workers := flags.Int("workers", 0, "the `number` of threads (default: the processors that this process may use)")
	verify := flags.Bool("verify", false, "exit with 3 if the counts disagree with the config's [published] beyond chance")
	quiet := flags.Bool("quiet", false, "show no progress")

	return func(ctx context.Context, _ []string, std streams) error {
		started := time.Now()
		if *workers < 0 || *workers > maxWorkers {
			return usagef("-workers must be from 1 to %d", maxWorkers)
		}
		s, err := f.load()
		if err != nil {
			return err
		}
		plan := s.Plan()
		if *verify && !plan.HasPublished() {
			return usagef("-verify: %s has no [published] counts for these cells", f.config)
		}
		if err := os.MkdirAll(s.dir, 0o777); err != nil {
			return err
		}

		bar := newProgress(std.err, *quiet)
		summary, err := study.Run(ctx, plan, study.Options{Workers: *workers, Progress: bar.set})
		bar.close()
		if err != nil {
			return err
		}
		err = errors.Join(
			summary.WriteResults(s.dir),
			summary.WriteRun(s.dir, study.RunInfo{
				Version: version(), Config: s.config, Kernel: s.kernel.String(), Workers: *workers, Started: started,
			}),
			summary.Document().WriteText(std.out))
		if err != nil {
			return err
		}
		if !*quiet {
			std.say("finished in %v; the results are in %s", time.Since(started).Round(10*time.Millisecond), s.dir)
		}
		if *verify && !summary.Agrees() {
			return exitError{exitDisagree, errors.New("the counts disagree with the published ones beyond chance")}
		}
		return nil
	}
}
