package main

import (
	"cmp"
	"context"
	"flag"

	"mcstudy/study/jumpsem"
)

func checkCommand(flags *flag.FlagSet) action {
	var f studyFlags
	f.declare(flags)
	f.declareWorkers(flags)

	return func(ctx context.Context, _ []string, std streams) error {
		c, err := f.readConfig()
		if err != nil {
			return err
		}
		s, account, refusal := jumpsem.Check(c, f.kernel)
		if account == nil {
			return refusal
		}
		if refusal == nil {
			forecast, err := s.Plan().Forecast(ctx, f.workers)
			if err != nil {
				return err
			}
			account.Findings = append(account.Findings, forecast)
		}
		return cmp.Or(account.WriteText(std.out), refusal)
	}
}
