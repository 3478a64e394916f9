package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	minutes      = 390 // in a day
	factors      = 2
	jumpsADay    = 0.2  // of each factor shock and residual
	crossLoading = 0.25 // of the first factor's last series on the second
)

// A wider market repeats these values.
var (
	loadings   = [factors][4]float64{{1, 0.8, 1.2, 0.9}, {1, 1.1, 0.7, 0.9}}
	shockSD    = [factors]float64{0.007, 0.006} // daily
	residualSD = [8]float64{0.006, 0.007, 0.008, 0.006, 0.007, 0.006, 0.008, 0.007}
	meanWait   = [8]float64{3, 12, 5, 20, 4, 8, 15, 6} // seconds between trades
	openPrice  = [8]float64{50, 30, 80, 25, 60, 100, 35, 45}
)

// A market is two factors behind p series, half of them on each.
type market struct {
	name     string
	runs     int
	p, days  int
	constant bool    // volatility
	noise    float64 // the standard deviation of the error in a log price
	cents    bool    // prices are rounded
	steps    int     // in a minute; with more than 1, the series trade at random times
	averaged bool    // a bar holds the mean of its minute's log prices
}

// loading returns that of series a on factor f.
func (m market) loading(a, f int) float64 {
	half := m.p / factors
	switch {
	case a/half == f:
		return loadings[f][a%half%4]
	case a == half-1:
		return crossLoading
	}
	return 0
}

// A path is one run of a market. Its latent processes are the factors' shocks and
// then the residuals.
type path struct {
	market
	rng      *rand.Rand
	dailySD  []float64
	daily    [minutes][2]float64 // the U-shaped day, for a shock and for a residual
	common   float64             // the log volatility that all share
	own      []float64           // and that of each alone
	realised []float64           // the continuous variance of each so far
}

func newPath(m market, rng *rand.Rand) *path {
	s := &path{market: m, rng: rng, common: rng.NormFloat64(), dailySD: slices.Clone(shockSD[:])}
	for a := range m.p {
		s.dailySD = append(s.dailySD, residualSD[a%8])
	}
	for range s.dailySD {
		s.own = append(s.own, rng.NormFloat64())
	}
	s.realised = make([]float64, len(s.own))
	for kind, opening := range []float64{4, 10} {
		var shape [minutes]float64
		for i := range shape {
			t := float64(i) + 0.5
			shape[i] = 1 + opening*math.Exp(-t/20) + math.Exp((t-minutes)/30)
		}
		mean := floats.Sum(shape[:]) / minutes
		for i, u := range shape {
			s.daily[i][kind] = u / mean
		}
	}
	return s
}

// startMinute sets each latent process' standard deviation over one step.
func (s *path) startMinute(minute int, sd []float64) {
	for k, daily := range s.dailySD {
		variance := daily * daily / minutes
		if !s.constant {
			variance *= s.daily[minute][min(k/factors, 1)] * math.Exp(0.5*s.common+0.6*s.own[k]-0.305)
		}
		s.realised[k] += variance
		sd[k] = math.Sqrt(variance / float64(s.steps))
	}
}

// The log volatilities have half-lives of 780 and 60 minutes.
var commonDecay, ownDecay = math.Pow(0.5, 1.0/780), math.Pow(0.5, 1.0/60)

// endMinute moves the volatilities, given the first factor's standardised shock.
func (s *path) endMinute(shock float64) {
	next := func(v, decay, z float64) float64 { return decay*v + math.Sqrt(1-decay*decay)*z }
	s.common = next(s.common, commonDecay, -0.6*shock+0.8*s.rng.NormFloat64())
	for k, v := range s.own {
		s.own[k] = next(v, ownDecay, s.rng.NormFloat64())
	}
}

// An observer is given the latest prices, and which of them are new.
type observer func(step int, prices []float64, traded []bool)

// day simulates a day. It is observed at the open, which is step 0, and after every step.
func (s *path) day(observe observer) {
	latent, sd := make([]float64, len(s.own)), make([]float64, len(s.own))
	prices, traded := make([]float64, s.p), make([]bool, s.p)
	tradeChance, weights := make([]float64, s.p), make([][factors]float64, s.p)
	for a := range s.p {
		latent[factors+a] = math.Log(openPrice[a%8]) + 0.005*s.rng.NormFloat64()
		tradeChance[a] = -math.Expm1(-60 / float64(s.steps) / meanWait[a%8])
		weights[a] = [factors]float64{s.loading(a, 0) + 0.5*s.loading(a, 1), s.loading(a, 1)}
	}
	last := minutes * s.steps
	trade := func(step int) {
		for a := range prices {
			traded[a] = s.steps == 1 || step == 0 || step == last || s.rng.Float64() < tradeChance[a]
			if traded[a] {
				prices[a] = s.quote(weights[a][0]*latent[0] + weights[a][1]*latent[1] + latent[factors+a])
			}
		}
		observe(step, prices, traded)
	}

	trade(0)
	meanGap := float64(last) / (jumpsADay * float64(len(latent))) // steps between jumps
	nextJump := meanGap * s.rng.ExpFloat64()
	for minute := range minutes {
		s.startMinute(minute, sd)
		before := latent[0]
		var jumped float64 // by the first factor
		for i := range s.steps {
			step := minute*s.steps + i + 1
			for k := range latent {
				latent[k] += sd[k] * s.rng.NormFloat64()
			}
			for ; nextJump < float64(step); nextJump += meanGap * s.rng.ExpFloat64() {
				k := s.rng.IntN(len(latent))
				jump := 0.5 * s.dailySD[k] * s.rng.NormFloat64()
				latent[k] += jump
				if k == 0 {
					jumped += jump
				}
			}
			trade(step)
		}
		if !s.constant {
			s.endMinute((latent[0] - before - jumped) / (sd[0] * math.Sqrt(float64(s.steps))))
		}
	}
}

// quote returns the price at which a trade is recorded.
func (s *path) quote(logPrice float64) float64 {
	if s.noise > 0 {
		logPrice += s.noise * s.rng.NormFloat64()
	}
	if s.cents {
		return math.Round(100*math.Exp(logPrice)) / 100
	}
	return math.Exp(logPrice)
}
