package datafile_test

import (
	"fmt"
	"log"
	"strings"

	"mcstudy/internal/datafile"
)

func ExampleReader_Scan() {
	const text = "Trades\nSymbol;Price;Venue\nAAA;10,5;X\nBBB;-1;Y\n"
	r, err := datafile.NewReader("ticks.csv", strings.NewReader(text), "symbol", "price")
	if err != nil {
		log.Fatal(err)
	}
	sel := datafile.Selection{Numbers: []string{"price"}, Text: []string{"symbol"}}
	err = r.Scan(sel, func(t *datafile.Table) error {
		for row, price := range t.Numbers[0] {
			if price <= 0 {
				return t.Errorf(row, "price", "%g is not positive", price)
			}
			fmt.Println(t.Text[0][row], price)
		}
		return nil
	})
	fmt.Println(err)
	// Output:
	// AAA 10.5
	// ticks.csv: line 4, column 2 (Price): -1 is not positive
}
