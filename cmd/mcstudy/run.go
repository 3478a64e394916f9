package main

import (
	"context"
	"errors"
	"flag"
	"os"
	"time"

	"mcstudy/study"
)

func runCommand(flags *flag.FlagSet) action {
	var f studyFlags
	f.declare(flags)
	f.declareOut(flags)
	f.declareWorkers(flags)
	verify := flags.Bool("verify", false, "exit with 3 if the counts disagree with the config's [published] beyond chance")
	quiet := flags.Bool("quiet", false, "show no progress")

	return func(ctx context.Context, _ []string, std streams) error {
		started := time.Now()
		c, plan, err := f.readPlan()
		if err != nil {
			return err
		}
		dir := f.dir(c)
		if *verify && !plan.HasPublished() {
			return usagef("-verify: %s has no [published] counts for these cells", f.config)
		}
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}

		bar := newProgress(std.err, *quiet)
		summary, err := study.Run(ctx, plan, study.Options{Workers: f.workers, Progress: bar.set})
		bar.close()
		if err != nil {
			return err
		}
		err = errors.Join(
			summary.WriteResults(dir),
			summary.WriteRun(dir, study.RunInfo{
				Version: version(), Config: c, Kernel: f.kernel.String(), Workers: f.workers, Started: started,
			}),
			summary.Document().WriteText(std.out))
		if err != nil {
			return err
		}
		if !*quiet {
			std.say("finished in %v; the results are in %s", time.Since(started).Round(10*time.Millisecond), dir)
		}
		if *verify && !summary.Agrees() {
			return exitError{exitDisagree, errors.New("the counts disagree with the published ones beyond chance")}
		}
		return nil
	}
}
