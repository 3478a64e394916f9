//go:build unix

package slurm_test

import (
	"fmt"
	"log"
	"strings"

	"mcstudy/study/slurm"
)

func ExampleSubmission_Print() {
	options, err := slurm.ParseOptions([]string{"-p", "short", "-c4"})
	if err != nil {
		log.Fatal(err)
	}
	s := slurm.Submission{
		Name: "demo", Dir: "/data/5%",
		Tasks: []int{1, 2, 3, 7}, Total: 8,
		Task:    []string{"/bin/compute", "my study", "-shard"},
		Report:  []string{"/bin/report", "my study"},
		Options: options,
	}
	var text strings.Builder
	if err := s.Print(&text); err != nil {
		log.Fatal(err)
	}
	fmt.Print(strings.ReplaceAll(text.String(), " --open-mode", " \\\n  --open-mode")) // Fold the long lines.
	// Output:
	// # array.sh
	// #!/bin/sh
	// exec /bin/compute 'my study' -shard "$SLURM_ARRAY_TASK_ID/8"
	//
	// # is submitted by
	// sbatch --parsable --job-name=demo-array '--output=/data/5%%/logs/array-%A_%a.log' \
	//   --open-mode=append --array=1-3,7 --partition=short --cpus-per-task=4 '/data/5%/array.sh'
	//
	// # report.sh
	// #!/bin/sh
	// exec /bin/report 'my study'
	//
	// # is submitted by
	// sbatch --parsable --job-name=demo-report '--output=/data/5%%/logs/report-%j.log' \
	//   --open-mode=append --partition=short --dependency=afterany:ARRAY_ID '/data/5%/report.sh'
}
