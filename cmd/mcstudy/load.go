package main

import (
	"cmp"
	"flag"
	"path/filepath"

	"mcstudy/simulate"
	"mcstudy/study"
	"mcstudy/study/jumpsem"
)

// studyFlags are the flags that choose a study and change its design.
type studyFlags struct {
	config, kernel, out string
	overrides           []override
}

// An override is a flag that replaces the config's value at a path of keys.
type override struct {
	flag, value string
	path        []string
}

func (f *studyFlags) declare(flags *flag.FlagSet) {
	flags.StringVar(&f.config, "config", "", "the study's TOML `file`")
	flags.StringVar(&f.kernel, "kernel", "auto", "auto, avx512, avx2 or portable: changes the speed, never the results")
	f.declareOverride(flags, "replicates", "the `number` of replicates in each cell, instead of the config's")
	f.declareOverride(flags, "seed", "the `seed`, instead of the config's")
	f.declareOverride(flags, "n", "a comma-separated `list` of sample sizes, instead of the config's", "design")
	f.declareOverride(flags, "D", "a `list` of factors of the threshold D h^rho, instead of the config's", "design")
	f.declareOverride(flags, "rho", "a `list` of exponents of the threshold, instead of the config's", "design")
}

func (f *studyFlags) declareOverride(flags *flag.FlagSet, name, usage string, table ...string) {
	flags.Func(name, usage, func(value string) error {
		f.overrides = append(f.overrides, override{name, value, append(table, name)})
		return nil
	})
}

func (f *studyFlags) declareOut(flags *flag.FlagSet) {
	flags.StringVar(&f.out, "out", "", "the results `folder` (default results/<the config's name>)")
}

// readConfig returns the config with the overrides applied.
func (f *studyFlags) readConfig() (*study.Config, error) {
	if f.config == "" {
		return nil, usagef(`-config FILE is needed ("mcstudy init quick" writes one to start from)`)
	}
	c, err := study.ReadConfig(f.config)
	if err != nil {
		return nil, badInput(err)
	}
	for _, o := range f.overrides {
		c.Override("-"+o.flag, o.value, o.path...)
	}
	return c, nil
}

// A loaded study is ready to run.
type loaded struct {
	*jumpsem.Study
	config *study.Config
	kernel simulate.Kernel
	dir    string
}

func (f *studyFlags) load() (*loaded, error) {
	kernel, err := simulate.ParseKernel(f.kernel)
	if err != nil {
		return nil, usagef("-kernel: %w", err)
	}
	c, err := f.readConfig()
	if err != nil {
		return nil, err
	}
	s, err := jumpsem.Load(c, kernel)
	return &loaded{s, c, kernel, cmp.Or(f.out, filepath.Join("results", c.Name()))}, badInput(err)
}
