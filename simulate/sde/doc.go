// Package sde simulates jump-diffusions whose drift, diffusion, jump rates and jump
// sizes are formulas in the states and time. A [Model] is a simulate.Truth.
// docs/formulas.md gives the scheme and its random streams.
package sde
