package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"mcstudy/configs"
	"mcstudy/internal/suggest"
	"mcstudy/study"
)

func initCommand(*flag.FlagSet) action {
	return func(_ context.Context, operands []string, std streams) error {
		switch len(operands) {
		case 0:
			return listConfigs(std)
		case 1:
			return writeConfig(strings.TrimSuffix(operands[0], ".toml"), std)
		}
		return usagef("init takes one name")
	}
}

func listConfigs(std streams) error {
	for _, name := range configs.Names() {
		text, _ := configs.Get(name)
		c, err := study.ParseConfig(name, text)
		if err != nil {
			return err
		}
		fmt.Fprintf(std.out, "%-18s %s\n", name, c.Root().Get("title").Text(""))
	}
	return nil
}

func writeConfig(name string, std streams) error {
	text, ok := configs.Get(name)
	if !ok {
		return usagef(`no built-in config is named %q%s ("mcstudy init" lists them)`, name,
			suggest.Hint(name, configs.Names()))
	}
	path := name + ".toml"
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return usagef("%s exists already, and was left as it is", path)
	} else if err != nil {
		return err
	}
	_, err = f.Write(text)
	if err := cmp.Or(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	std.say("wrote %s", path)
	return nil
}
