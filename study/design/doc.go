// Package design describes what a study varies and what it estimates: the grid
// of settings, its cells, and each cell's models with their true values. It
// says nothing of how replicates are computed.
//
// Package study defines the words used here, and gives the commonest of these
// types under its own name.
package design
