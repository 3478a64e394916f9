package store_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"mcstudy/study/store"
)

func Example() {
	dir, err := os.MkdirTemp("", "replicates")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()

	w, err := store.NewWriter(dir, store.Header{Kind: "toy", Values: []string{"H"}})
	check(err)
	series := &store.Series{Key: "k", Model: "mean", Parameters: []string{"mu"}}
	check(errors.Join(
		w.Add(series, store.Row{Replicate: 3, Status: "converged", Numbers: []float64{-7, 1.2, 0.3}}),
		w.Add(series, store.Row{Replicate: 1, Status: "converged", Numbers: []float64{-5, 0.9, 0.2}}),
		w.Close()))

	s, err := store.Open(context.Background(), dir, func(string, store.Span) bool { return true })
	check(err)
	all := store.Span{First: 1, Last: 5}
	check(s.Read("k", all, func(r store.Row) { fmt.Println(r) }))
	fmt.Println("missing:", s.Spans("k").Missing(all))
	// Output:
	// {1 converged [-5 0.9 0.2]}
	// {3 converged [-7 1.2 0.3]}
	// missing: 2, 4-5
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
