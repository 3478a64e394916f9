package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"

	"mcstudy/internal/datafile"
	"mcstudy/study/jumpsem"
)

func fitCommand(flags *flag.FlagSet) action {
	var f studyFlags
	f.declareConfig(flags)
	cov := flags.String("cov", "", "a CSV `file` of a covariance matrix under a header of names, or - for standard input")
	nobs := flags.Float64("nobs", 0, "the `number` of observations behind -cov")
	asJSON := flags.Bool("json", false, "print JSON instead of tables")

	return func(_ context.Context, _ []string, std streams) error {
		if *cov == "" || !(*nobs >= 1 && *nobs <= 1e15) || *nobs != math.Trunc(*nobs) {
			return usagef("fit needs -cov FILE, and its whole number of observations as -nobs N")
		}
		c, err := f.readConfig()
		if err != nil {
			return err
		}
		candidates, err := jumpsem.LoadCandidates(c)
		if err != nil {
			return err
		}
		name, r, err := datafile.Open(*cov, std.in)
		if err != nil {
			return badInput(err)
		}
		defer r.Close()
		matrix, err := datafile.ReadCovariance(name, r, candidates.Variables())
		if err != nil {
			return badInput(err)
		}
		ranking, err := candidates.FitCovariance(matrix, int64(*nobs))
		if err != nil {
			return badInput(fmt.Errorf("%s: %w", name, err))
		}
		if *asJSON {
			return cmp.Or(ranking.WriteJSON(std.out), ranking.Err())
		}
		return cmp.Or(ranking.Document().WriteText(std.out), ranking.Err())
	}
}
