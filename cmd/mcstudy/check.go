package main

import (
	"cmp"
	"context"
	"flag"
)

func checkCommand(flags *flag.FlagSet) action {
	var f studyFlags
	f.declare(flags)
	f.declareWorkers(flags)

	return func(ctx context.Context, _ []string, std streams) error {
		_, k, err := f.readKind()
		if err != nil {
			return err
		}
		plan, account, refusal := k.check()
		if account == nil {
			return refusal
		}
		if refusal == nil {
			forecast, err := plan.Forecast(ctx, f.workers)
			if err != nil {
				return err
			}
			account.Findings = append(account.Findings, forecast)
		}
		return cmp.Or(account.WriteText(std.out), refusal)
	}
}
