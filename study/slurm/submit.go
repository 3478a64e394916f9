package slurm

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Submission is a job array and the report job that follows it.
type Submission struct {
	Name string // starts the names of the jobs
	Dir  string // an absolute path that the nodes share, for the scripts and logs

	// Tasks are the parts to compute, in increasing order from 1 to Total.
	// Without any, only the report job is submitted.
	Tasks []int
	Total int

	Task   []string // the command for part I, which gets "I/Total" as its last argument
	Report []string // the command of the report job

	// Options go to the array, where they override this package's own. Those
	// that suit it, such as the account and partition, go to the report job too.
	Options []Option
}

// An ID identifies a submitted job. The cluster is empty unless Slurm has several.
type ID struct{ Job, Cluster string }

// A Receipt says what was submitted. A job that was not has the zero ID.
type Receipt struct {
	Array, Report ID
	Messages      string // the warnings of sbatch
}

// LogDir returns the folder of the jobs' logs.
func (s *Submission) LogDir() string { return filepath.Join(s.Dir, "logs") }

// Print writes the scripts and the commands that would submit them.
func (s *Submission) Print(w io.Writer) error {
	jobs := []job{s.reportJob(ID{})}
	if len(s.Tasks) > 0 {
		jobs = []job{s.arrayJob(), s.reportJob(ID{Job: "ARRAY_ID"})}
	}
	for _, j := range jobs {
		name := filepath.Base(j.path)
		_, err := fmt.Fprintf(w, "# %s\n%s\n# is submitted by\n%s\n\n", name, j.script, j.commandLine())
		if err != nil {
			return err
		}
	}
	return nil
}

// Submit writes the scripts and submits them with the sbatch on PATH. If it
// fails after submitting the array, that keeps running and is in the receipt.
func (s *Submission) Submit(ctx context.Context) (Receipt, error) {
	var r Receipt
	// Without its log folder a job fails, and has nowhere to say why.
	err := os.MkdirAll(s.LogDir(), 0o777)
	if err != nil {
		return r, err
	}
	if len(s.Tasks) > 0 {
		r.Array, err = r.submit(ctx, s.arrayJob())
		if err != nil {
			if strings.Contains(err.Error(), "Invalid job array specification") {
				err = fmt.Errorf("%w\nThe number of tasks, %d, must be below the cluster's MaxArraySize: "+
					`see "scontrol show config"`, err, s.Total)
			}
			return r, err
		}
	}
	r.Report, err = r.submit(ctx, s.reportJob(r.Array))
	return r, err
}

// parsable matches what sbatch --parsable prints. A site's wrapper may print
// other lines too.
var parsable = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?$`)

// submit submits one job, and adds sbatch's warnings to the receipt.
func (r *Receipt) submit(ctx context.Context, j job) (ID, error) {
	if err := os.WriteFile(j.path, []byte(j.script), 0o666); err != nil {
		return ID{}, err
	}
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, "sbatch", j.arguments()...)
	cmd.Env = environment()
	cmd.Stderr = &messages
	out, err := cmd.Output()
	name := filepath.Base(j.path)
	if err != nil {
		return ID{}, fmt.Errorf("sbatch did not accept %s (%w)\n%s", name, err, bytes.TrimSpace(messages.Bytes()))
	}
	r.Messages += messages.String()
	id := parsable.FindSubmatch(out)
	if id == nil {
		return ID{}, fmt.Errorf("sbatch printed no job id for %s, but %q: see squeue for whether it was submitted",
			name, out)
	}
	return ID{string(id[1]), string(id[2])}, nil
}

// environment returns this process's variables, less those that would make
// an array of the report job, keep sbatch waiting, divert the messages from
// the logs, or pass the size of an enclosing job on to the new ones.
func environment() []string {
	dropped := []string{"SBATCH_ARRAY_INX", "SBATCH_WAIT", "SBATCH_ERROR", cpusPerTask}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(dropped, name)
	})
}
