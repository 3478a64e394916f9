package design

import (
	"encoding/json"

	"mcstudy/study/report"
)

// A Level is one value of an axis: a word if Word is set, otherwise a number.
type Level struct {
	Number float64
	Word   string
	Absent bool // the axis does not apply
}

// Entry returns the level as an entry of a table.
func (l Level) Entry() report.Cell {
	if l.Word != "" || l.Absent {
		return report.Text(l.Word)
	}
	return report.Level(l.Number)
}

// String returns the level as it would be written in a config.
func (l Level) String() string { return l.Entry().Text }

// MarshalJSON returns the level as a JSON string, number or null.
func (l Level) MarshalJSON() ([]byte, error) {
	if l.Absent {
		return json.Marshal(nil)
	}
	if l.Word != "" {
		return json.Marshal(l.Word)
	}
	return json.Marshal(l.Number)
}
