package study

import (
	"encoding/json"

	"mcstudy/study/config"
	"mcstudy/study/design"
	"mcstudy/study/publish"
	"mcstudy/study/record"
)

// Release is the version of mcstudy. It is stored with every replicate.
const Release = "0.2.0-dev"

// The types that every kind of study needs, from the packages that document them.
type (
	Grid      = design.Grid      // all combinations of the settings
	Axis      = design.Axis      // one setting, with its values
	Level     = design.Level     // one value of a setting
	Point     = design.Point     // one combination
	Cell      = design.Cell      // a point with its models
	Model     = design.Model     // one analysis of a cell's data
	Parameter = design.Parameter // something that a model estimates
	Measures  = design.Measures  // what a replicate yields besides its fits

	Record = record.Record // the outcome of one replicate in one cell
	Fit    = record.Fit    // one model's part of a record
	Status = record.Status // how a fit ended

	Figure = publish.Figure // a picture with its caption

	Value       = config.Value // a place in a config, with methods that decode it
	ConfigError = config.Error // where and why a config is wrong
)

// The statuses of fits that count as successful.
const (
	Converged = record.Converged
	Boundary  = record.Boundary
)

// Numbers returns an axis whose levels are numbers.
func Numbers(name string, levels ...float64) Axis {
	axis := Axis{Name: name}
	for _, x := range levels {
		axis.Levels = append(axis.Levels, Level{Number: x})
	}
	return axis
}

// Define returns the JSON text of v, for a cell's or a model's Definition. It
// panics if v has none.
func Define[T any](v T) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}
