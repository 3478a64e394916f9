package truth

import (
	"slices"

	"mcstudy/internal/suggest"
	"mcstudy/simulate/observe"
	"mcstudy/study"
)

// observation decodes [truth.observation] into a rule for each observable. It returns
// nil if all are observed exactly.
func (d *decoder) observation(table study.Value) []observe.Rule {
	table.Only("noise", "tick", "trades")
	rules := make([]observe.Rule, len(d.table.Syntax.Observed))
	d.byVariable(table.Get("noise"), rules, func(r *observe.Rule, x float64) { r.Noise = x })
	d.byVariable(table.Get("tick"), rules, func(r *observe.Rule, x float64) { r.Tick = x })
	d.byVariable(table.Get("trades"), rules, func(r *observe.Rule, x float64) { r.Trades = x })
	if observe.Exact(rules) {
		return nil
	}
	return rules
}

// byVariable sets one part of the rules, from one number for all or a table of some.
func (d *decoder) byVariable(v study.Value, rules []observe.Rule, set func(*observe.Rule, float64)) {
	decode := func(v study.Value, rules []observe.Rule) {
		x := d.term(v, noStates, 1).number
		for i := range rules {
			set(&rules[i], x)
			if err := rules[i].Validate(); err != nil {
				v.Failf("%v%s", err, d.factors.Where())
			}
		}
	}
	names := d.table.Syntax.Observed
	switch {
	case v.IsList():
		v.Failf("must be one number for all, or a table by variable such as { %s = 1 }", names[0])
	case v.IsTable():
		for _, name := range v.Keys() {
			i := slices.Index(names, name)
			if i < 0 {
				v.Get(name).Failf("the truth has no observed variable %q%s", name, suggest.Hint(name, names))
				return
			}
			decode(v.Get(name), rules[i:i+1])
		}
	case v.Present():
		decode(v, rules)
	}
}
