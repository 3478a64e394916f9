package figure_test

import (
	"bytes"
	"fmt"
	"log"

	"mcstudy/study/figure"
)

func ExampleSVG() {
	power := figure.Series{Name: "ξ1 < 5%"}
	power.Add(100, 0.4, 0.35, 0.45)
	power.Add(1000, 0.9, 0.87, 0.93)
	svg, err := figure.SVG(&figure.Chart{Panels: []figure.Panel{{
		X: figure.Axis{Label: "n", Log: true}, Y: figure.Axis{Label: "power"}, Series: []figure.Series{power},
	}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(bytes.Contains(svg, []byte(">ξ1 &lt; 5%</text>")))
	// Output: true
}
