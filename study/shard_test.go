package study

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestShardsPartitionTheWorkEvenly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		p, n := &Plan{Replicates: 1 + rng.IntN(100)}, 1+rng.IntN(30)
		for range 1 + rng.IntN(40) {
			cost := time.Duration(1+rng.IntN(1000)) * time.Millisecond
			p.Scenarios = append(p.Scenarios, Scenario{Cost: cost, Width: 8})
		}
		taken, costs := map[*Scenario][]int{}, make([]time.Duration, n)
		for i := range costs {
			for s, span := range p.spans(Shard{i + 1, n}) {
				for r := span.First; r <= span.Last; r++ {
					taken[s] = append(taken[s], r)
				}
				costs[i] += s.Cost * time.Duration((span.Last-span.First+8)/8*8)
			}
		}
		for _, s := range p.byCost() {
			slices.Sort(taken[s])
			if len(taken[s]) != p.Replicates || len(slices.Compact(taken[s])) != p.Replicates ||
				slices.Max(taken[s]) != p.Replicates {
				t.Fatalf("%d shards take %v of %d replicates", n, taken[s], p.Replicates)
			}
		}
		if spread := slices.Max(costs) - slices.Min(costs); spread > 8*p.byCost()[0].Cost {
			t.Fatalf("the shards cost %v", costs)
		}
	}
}
