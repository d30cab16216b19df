package main

import (
	"math"
	"slices"
)

// sample is a set of measurements. An empty one gives NaN, which meets no target.
type sample []float64

func (s sample) mean() float64 {
	sum := 0.0
	for _, v := range s {
		sum += v
	}
	return sum / float64(len(s))
}

func (s sample) quantile(q float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(s))[int(q*float64(len(s)-1))]
}

func (s sample) min() float64    { return s.quantile(0) }
func (s sample) median() float64 { return s.quantile(0.5) }
func (s sample) max() float64    { return s.quantile(1) }

func sampleOf[T any](items []T, value func(T) float64) (s sample) {
	for _, item := range items {
		s = append(s, value(item))
	}
	return s
}
