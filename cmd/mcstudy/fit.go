package main

import (
	"cmp"
	"context"
	"flag"
	"math"

	"mcstudy/internal/datafile"
)

func fitCommand(flags *flag.FlagSet) action {
	var f studyFlags
	f.declareConfig(flags)
	data := flags.String("data", "", "a CSV `file` of data, or - for standard input")
	cov := flags.String("cov", "", "a CSV `file` of a covariance matrix under a header of names, or - for standard input")
	nobs := flags.Float64("nobs", 0, "the `number` of observations behind -cov")
	asJSON := flags.Bool("json", false, "print JSON instead of tables")

	return func(ctx context.Context, _ []string, std streams) error {
		switch {
		case (*data == "") == (*cov == ""):
			return usagef("fit needs either -data FILE, or -cov FILE with -nobs N")
		case *data != "" && *nobs != 0:
			return usagef("-nobs applies only with -cov")
		case *cov != "" && !(*nobs >= 1 && *nobs <= 1e15 && *nobs == math.Trunc(*nobs)):
			return usagef("-cov needs its whole number of observations, as -nobs N")
		}
		_, k, err := f.readKind()
		if err != nil {
			return err
		}
		name, file, err := datafile.Open(cmp.Or(*data, *cov), std.in)
		if err != nil {
			return badInput(err)
		}
		defer file.Close()
		result, err := k.fit(ctx, dataInput{name, file, int64(*nobs)})
		if err != nil {
			return badInput(err)
		}
		if *asJSON {
			return cmp.Or(result.WriteJSON(std.out), result.Err())
		}
		return cmp.Or(result.Document().WriteText(std.out), result.Err())
	}
}
