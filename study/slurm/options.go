package slurm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An Option is an option of sbatch, by its long name.
type Option struct {
	Name, Value string // a switch has no value
	Empty       bool   // it was given an empty value, so it is no switch
}

// String returns the option as a single argument, so that sbatch can never
// take its value for the name of the script.
func (o Option) String() string {
	if o.Value == "" && !o.Empty {
		return "--" + o.Name
	}
	return "--" + o.Name + "=" + o.Value
}

// is reports whether o is one of the named options. Like sbatch it accepts
// an abbreviation, and leaves it to sbatch to refuse an ambiguous one.
func (o Option) is(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, o.Name) })
}

// The short options of sbatch, with and without a value.
var (
	shortOptions = map[rune]string{
		'a': "array", 'A': "account", 'b': "begin", 'B': "extra-node-info", 'c': "cpus-per-task",
		'C': "constraint", 'd': "dependency", 'D': "chdir", 'e': "error", 'F': "nodefile", 'G': "gpus",
		'i': "input", 'J': "job-name", 'L': "licenses", 'm': "distribution", 'M': "clusters",
		'n': "ntasks", 'N': "nodes", 'o': "output", 'p': "partition", 'q': "qos", 'S': "core-spec",
		't': "time", 'w': "nodelist", 'x': "exclude",
	}
	shortSwitches = map[rune]string{
		'h': "help", 'H': "hold", 'k': "no-kill", 'O': "overcommit", 'Q': "quiet",
		's': "oversubscribe", 'v': "verbose", 'V': "version", 'W': "wait",
	}
)

// otherValueOptions are sbatch's options that need a value and have no short form, as
// of Slurm 22.05.
var otherValueOptions = strings.Fields(`acctg-freq batch bb bbf cluster-constraint comment container cores-per-socket
	cpu-freq cpus-per-gpu deadline delay-boot export export-file gid gpu-bind gpu-freq gpus-per-node gpus-per-socket
	gpus-per-task gres gres-flags hint kill-on-invalid-dep mail-type mail-user mcs-label mem mem-bind mem-per-cpu
	mem-per-gpu mincpus network ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode power prefer
	priority profile reservation signal sockets-per-node switches thread-spec threads-per-core time-min tmp uid
	wait-all-nodes wckey`)

// lacksValue reports whether sbatch would take the next argument for o's value.
func (o Option) lacksValue() bool {
	return o.Value == "" && !o.Empty &&
		(o.is(otherValueOptions...) || o.is(slices.Collect(maps.Values(shortOptions))...))
}

// refused are the options that would break a submission.
var refused = []struct{ name, reason string }{
	{"array", "the array holds the tasks that have work"},
	{"wrap", "it would replace the job's script"},
	{"wait", "the report job would not be submitted until the array had ended"},
	{"quiet", "it hides the id of the array, which the report job waits for"},
	{"test-only", "it submits no array for the report job to wait for"},
	{"help", "it submits nothing"},
	{"usage", "it submits nothing"},
	{"version", "it submits nothing"},
}

// reportOptions are the options that the report job gets too: accounting, placement,
// notification, environment, and the limits that sites require of every job.
var reportOptions = []string{
	"account", "qos", "wckey", "mcs-label", "uid", "gid", "comment", "nice", "begin",
	"clusters", "cluster-constraint", "partition", "reservation", "constraint", "nodelist", "exclude",
	"mail-type", "mail-user", "export", "export-file", "get-user-env", "container",
	"time", "mem", "mem-per-cpu",
}

// ParseOptions reads arguments meant for sbatch, and refuses those that would
// break a submission. It leaves sbatch to validate the rest.
func ParseOptions(args []string) ([]Option, error) {
	var options []Option
	awaitsValue := false // the last option may take the next argument as its value
	for _, arg := range args {
		switch {
		case strings.HasPrefix(arg, "--") && len(arg) > 2 && arg[2] != '=':
			name, value, joined := strings.Cut(arg[2:], "=")
			options = append(options, Option{Name: name, Value: value, Empty: joined && value == ""})
			awaitsValue = !joined
		case strings.HasPrefix(arg, "-") && len(arg) > 1:
			group, err := parseShort(arg[1:])
			if err != nil {
				return nil, err
			}
			options = append(options, group...)
			awaitsValue = group[len(group)-1].Value == ""
		case awaitsValue:
			options[len(options)-1].Value = arg
			options[len(options)-1].Empty = arg == ""
			awaitsValue = false
		default:
			return nil, fmt.Errorf("%q is not an option of sbatch, nor the value of one", arg)
		}
	}
	for _, o := range options {
		for _, r := range refused {
			if o.is(r.name) {
				return nil, fmt.Errorf("sbatch's --%s cannot be used: %s", r.name, r.reason)
			}
		}
		if o.lacksValue() {
			return nil, fmt.Errorf("sbatch's --%s needs a value; write one that starts with a dash as "+
				"--%[1]s=VALUE", o.Name)
		}
	}
	return options, nil
}

// parseShort reads a group of letters, the last of which may have a value, as
// in -Hc4.
func parseShort(letters string) ([]Option, error) {
	var group []Option
	for i, letter := range letters {
		if name, ok := shortOptions[letter]; ok {
			return append(group, Option{Name: name, Value: letters[i+1:]}), nil
		}
		if letter == 'k' { // Its value is optional, and is the rest of the argument.
			return append(group,
				Option{Name: shortSwitches[letter], Value: strings.TrimPrefix(letters[i+1:], "=")}), nil
		}
		name, ok := shortSwitches[letter]
		if !ok {
			return nil, fmt.Errorf("sbatch has no option -%c (in %q)", letter, "-"+letters)
		}
		group = append(group, Option{Name: name})
	}
	return group, nil
}

// Lookup returns the value that sbatch will use for the named option, which is
// the last one given.
func Lookup(options []Option, name string) (value string, ok bool) {
	for _, o := range slices.Backward(options) {
		if o.is(name) {
			return o.Value, true
		}
	}
	return "", false
}
